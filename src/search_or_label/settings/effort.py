"""Settings for labelling: its time, its simulations and its page."""

from typing import Annotated, Literal

from pydantic import Field

from search_or_label.settings.base import ANY_CASE, Section


class TimingSettings(Section):
    """The seconds that each action takes a person. The defaults are those of Yan et al."""

    t_f: float = Field(default=6.8, gt=0)
    """Think of one keyword and type it."""
    t_s: float = Field(default=5.6, ge=0)
    """Take in a photo before tagging it."""
    t_p: float = Field(default=1.4, gt=0)
    """Mark a photo that shows the concept being browsed."""
    t_n: float = Field(default=0.2, gt=0)
    """Pass over a photo that does not."""


class AlgorithmSettings(Section):
    """Algorithm 1 of Yan et al., who give the first two values and leave the others open."""

    batch_size: int = Field(default=50, ge=1)
    """S: the fewest candidates that are worth switching to browsing for."""
    rho: float = Field(default=1, gt=0, le=1000)
    """The kernel is exp(-rho * squared distance); that distance is 2 on average."""
    penalty: float = Field(default=1, ge=1e-4, le=1e4)
    """Lambda: the weight of the squared norm in the risk."""
    negatives_per_positive: float = Field(default=0.5, ge=0)
    """How many tagged photos without a keyword its model learns from, for each one with it."""
    min_examples: int = Field(default=3, ge=0)
    """The positives, and the negatives, that a keyword needs first; 0 is the literal start."""
    newton_steps: int = Field(default=30, ge=1, le=1000)
    """The most steps that fitting one weight may take."""
    refit: bool = False
    """Whether all of a keyword's weights are fitted again each time that its examples double."""
    frequency_from: Annotated[Literal["judged", "tagged"], ANY_CASE] = "judged"
    """The photos from which a keyword's frequency is estimated."""


class ErrorSettings(Section):
    """How the simulated annotator errs, in the budget's simulation too."""

    miss_rate: float = Field(default=0, ge=0, le=0.45)
    """The share of the photos that show a concept which it passes over."""
    false_rate: float = Field(default=0, ge=0, le=0.45)
    """The share of the other photos that it marks."""
    on_hard_photos: bool = False
    """Whether its errors crowd on the photos that look like the other kind, or fall at random."""


class SimulationSettings(Section):
    """How complete labelling is simulated."""

    max_photos: int = Field(default=20_000, ge=1, le=200_000)
    """A larger collection is simulated on a random sample of this size."""
    sweep: bool = False
    """Whether to simulate again with each of the paper's six parameters at 0.5 to 2 times."""
    errors: ErrorSettings = Field(default_factory=ErrorSettings)
    """How the simulated annotator errs."""
    hybrid_paper: AlgorithmSettings = Field(default_factory=AlgorithmSettings)
    """The settings of the method hybrid_paper."""


class BudgetSettings(Section):
    """How spending a budget is simulated."""

    max_photos: int = Field(default=12_000, ge=30, le=150_000)
    """A larger collection is simulated on a random sample of this many photos."""


class LabellingSettings(Section):
    """How the labelling page behaves."""

    page_size: int = Field(default=24, ge=1, le=200)
    """The most photos in one grid."""
    idle_seconds: float = Field(default=30, gt=0)
    """After this long without a key, touch or mouse movement, the clock stops."""
    abandon_minutes: float = Field(default=5, gt=0)
    """After this long without a sign of life, a person's tasks go to someone else."""
