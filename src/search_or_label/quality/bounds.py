"""How many of a set of tags can be wrong, given a random sample that may stop at any moment.

Suppose that 10% of the tags were wrong. A sample of a hundred with two wrong ones would then be
far less likely than under a lower share. The ratio of the two likelihoods is a martingale, which
by Ville's inequality ever reaches 1 / risk with a chance of at most `risk`, however often one
looks (Waudby-Smith and Ramdas 2020, for sampling without replacement).
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, logsumexp

from search_or_label.arrays import Bools, Floats

_HOPES = {0.0: 0.02, 0.2: 0.2, 0.4: 0.5, 0.6: 0.2, 0.8: 0.07, 1.2: 0.01}
"""The shares of wrong tags that the test bets on, as multiples of what is allowed, with the stakes.
Any choice is valid. This one is quickest where audits aim."""


@dataclass(frozen=True)
class SequentialTest:
    """Of a set of `size` tags, tuned to show that at most a share `allowed` of them is wrong."""

    size: int
    allowed: float
    risk: float

    def rules_out(self, wrong_in_all: ArrayLike, seen: ArrayLike, wrong: ArrayLike) -> Bools:
        """Whether `wrong` among `seen` tags rule out so many wrong ones in all, and any more."""
        hoped = np.floor(np.array(list(_HOPES)) * self.allowed * self.size).clip(max=self.size)
        stakes = np.log(list(_HOPES.values()))[:, None]
        mixture = logsumexp(stakes + self._likelihood(hoped[:, None], seen, wrong), axis=0)
        tested = self._likelihood(wrong_in_all, seen, wrong)
        is_falling = np.multiply(wrong_in_all, seen) > np.multiply(wrong, self.size)
        return is_falling & (tested <= mixture + np.log(self.risk))

    def most_wrong(self, sample: Bools) -> int:
        """The upper confidence bound, from whether each tag of the sample was wrong, in order."""
        seen, wrong = np.arange(len(sample) + 1), np.append(0, np.cumsum(sample))
        counts = range(int(wrong[-1]) + 1, self.size + 1)
        possible = bisect_left(counts, 1, key=lambda n: self.rules_out(n, seen, wrong).sum())
        return int(wrong[-1]) + possible

    def _likelihood(self, wrong_in_all: ArrayLike, seen: ArrayLike, wrong: ArrayLike) -> Floats:
        """Its logarithm, less a term that is the same whatever `wrong_in_all` is."""
        right_in_all, right = np.subtract(self.size, wrong_in_all), np.subtract(seen, wrong)
        return _ways_to_draw(wrong, wrong_in_all) + _ways_to_draw(right, right_in_all)


def _ways_to_draw(drawn: ArrayLike, among: ArrayLike) -> Floats:
    left = np.subtract(among, drawn)
    ways = gammaln(np.maximum(among, 0) + 1) - gammaln(np.maximum(left, 0) + 1)
    return np.where(left >= 0, ways, -np.inf)
