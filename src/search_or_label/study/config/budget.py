"""Settings for spending a budget of labelling time."""

from pydantic import Field

from search_or_label.study.config.base import Section


class BudgetSettings(Section):
    """How spending a budget is simulated."""

    max_photos: int = Field(default=12_000, ge=30, le=150_000)
    """A larger collection is simulated on a random sample of this many photos."""
