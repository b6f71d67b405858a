"""Settings for turning scores into tags."""

from pydantic import Field

from search_or_label.study.config.base import Section


class ExportSettings(Section):
    """How each concept's threshold is chosen."""

    precision: float | None = Field(default=None, gt=0, lt=1)
    """The share of a model's tags that should be right. By default, aim at the best F1."""
    thresholds: dict[str, float] = Field(default_factory=dict)
    """Thresholds on `best` of your own, by concept."""
