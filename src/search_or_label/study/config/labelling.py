"""Settings for the labelling page."""

from pydantic import Field

from search_or_label.study.config.base import Section


class LabellingSettings(Section):
    """How the labelling page behaves."""

    page_size: int = Field(default=24, ge=1, le=200)
    """The most photos in one grid."""
    idle_seconds: float = Field(default=30, gt=0)
    """After this long without a key, touch or mouse movement, the clock stops."""
    abandon_minutes: float = Field(default=5, gt=0)
    """After this long without a sign of life, a person's tasks go to someone else."""
