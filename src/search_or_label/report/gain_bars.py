"""The scale that the small interval bars in the answer's table share."""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import Floats

_SHORTEST = 0.1
"""Stretched further, gains too small to matter would look large."""


@dataclass(frozen=True)
class GainScale:
    lowest: float
    highest: float

    @classmethod
    def around(cls, gains: Floats) -> "GainScale":
        known = gains[~np.isnan(gains)]
        return cls(known.min(initial=0), known.max(initial=_SHORTEST))

    def at(self, gain: float) -> str:
        """The gain's place along a bar, with room at both ends for a marker."""
        return f"{4 + 92 * (gain - self.lowest) / (self.highest - self.lowest):.1f}%"
