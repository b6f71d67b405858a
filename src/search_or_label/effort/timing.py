"""The annotation time models of Yan, Natsev and Campbell (2008), equations 1 to 4.

The models are linear, so counts may be expected values as well as whole numbers.
"""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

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


def hybrid_seconds(
    photos: float, positives: ArrayLike, recall: ArrayLike, precision: ArrayLike, timings: Timings
) -> float:
    """Return the time to browse for some labels and then tag every photo (equation 3).

    Args:
        photos: The size of the collection.
        positives: (concepts,) How many photos show each concept.
        recall: (concepts,) The share of those that browsing finds.
        precision: (concepts,) The share of hits among the photos browsed. It has no effect
            where browsing finds nothing, since the equation cannot express that cost.
        timings: The annotator's speed.
    """
    found = np.multiply(positives, recall, dtype=float)
    browsed = np.divide(found, precision, out=np.zeros_like(found), where=found > 0)
    typed = np.sum(positives) - found.sum()
    return float(
        browsing_seconds(browsed.sum(), found.sum(), timings)
        + tagging_seconds(photos, typed, timings)
    )


def least_browsing_recall(photos: float, positives: float, timings: Timings) -> float:
    """Return the recall below which a hybrid loses to browsing on one concept (equation 4)."""
    a = timings.break_even_precision
    if positives <= a * photos:
        return 0.0
    return (1 - a * photos / positives) / (1 - a)


def least_browsing_precision(
    photos: float, positives: float, recall: float, timings: Timings
) -> float:
    """Return the precision below which a hybrid loses to a simple method (equation 4).

    A value above 1, or infinity, means that no precision makes up for so low a recall. As in
    the paper, the time to take in each photo is left out of the comparison.
    """
    a = timings.break_even_precision
    if positives == 0:
        return a
    slack = a * photos / positives - (1 - recall)
    return max(a, a * recall / slack) if slack > 0 else math.inf
