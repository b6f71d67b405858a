"""Settings for annotation time and its simulations."""

from pydantic import Field

from search_or_label.study.config.base import Section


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


class SimulationSettings(Section):
    """How complete labelling is simulated."""
