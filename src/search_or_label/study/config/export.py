"""Settings for turning scores into tags."""

import math
from collections.abc import Mapping
from typing import Self

from pydantic import Field

from search_or_label.errors import StudyError
from search_or_label.study.config.base import Section


class ExportSettings(Section):
    """How each concept's threshold is chosen."""

    precision: float | None = Field(default=None, gt=0, lt=1)
    """The share of a model's tags that should be right. By default, aim at the best F1."""
    thresholds: dict[str, float] = Field(default_factory=dict)
    """Thresholds on `best` of your own, by concept."""

    def overruled(self, precision: float | None, thresholds: Mapping[str, float]) -> Self:
        """Let what is given for one export take the place of these settings."""
        if precision is not None and not 0 < precision < 1:
            raise StudyError(
                f"The precision must lie between 0 and 1, as in 0.9, not {precision:g}."
            )
        if not all(map(math.isfinite, thresholds.values())):
            raise StudyError("A threshold must be a finite number.")
        changes = {"precision": precision or self.precision}
        return self.model_copy(update={**changes, "thresholds": {**self.thresholds, **thresholds}})
