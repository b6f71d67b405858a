"""The annotation time models of Yan, Natsev and Campbell (2008), equations 1 and 2.

The models are linear, so counts may be expected values as well as whole numbers.
"""

from dataclasses import dataclass
from typing import TypeVar

from search_or_label.arrays import Floats

SECONDS_PER_HOUR = 3600.0

Count = TypeVar("Count", float, Floats)


@dataclass(frozen=True)
class Timings:
    """The seconds that each of an annotator's actions takes; the defaults are the paper's."""

    t_f: float = 6.8
    """Think of one keyword and type it."""
    t_s: float = 5.6
    """Take in a photo before tagging it."""
    t_p: float = 1.4
    """Mark a photo that shows the concept being browsed."""
    t_n: float = 0.2
    """Pass over a photo that does not."""

    @property
    def break_even_precision(self) -> float:
        """The share of hits above which browsing is cheaper than typing (the paper's a).

        It is 1 where marking a photo takes no less time than typing the keyword.
        """
        if self.t_f <= self.t_p:
            return 1.0
        return self.t_n / (self.t_f + self.t_n - self.t_p)

    def browsing_always_wins(self, concepts: int) -> bool:
        """Say whether browsing a photo for every concept beats tagging it, whatever it shows."""
        # Without the margin, rounding would put 28 x 0.2 above 5.6.
        return concepts * max(self.t_n, self.t_p - self.t_f) <= self.t_s + 1e-9


def tagging_seconds(photos: float, keywords: Count, timings: Timings) -> Count:
    """Return the time to tag `photos` photos with `keywords` keywords in all (equation 1)."""
    return keywords * timings.t_f + photos * timings.t_s


def browsing_seconds(photos: float, positives: Count, timings: Timings) -> Count:
    """Return the time to browse `photos` photos, `positives` of which are hits (equation 2)."""
    return positives * timings.t_p + (photos - positives) * timings.t_n
