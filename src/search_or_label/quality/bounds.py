"""How many of a set of tags can be wrong, given a random sample that may stop at any moment.

Suppose that 10% of the tags were wrong. A sample of a hundred with two wrong ones would then be
far less likely than under a lower share. The ratio of the two likelihoods is a martingale, which
by Ville's inequality ever reaches 1 / risk with a chance of at most `risk`, however often one
looks (Waudby-Smith and Ramdas 2020, for sampling without replacement).

*Errors* count a wrong tag as one and a borderline tag, which auditors deny half of the time, as a
half. Borderline tags make the answers vary more, as they do in a sample from a larger set. So the
likelihood is that of the set whose answers vary just as much as if all errors were borderline.
This is an approximation, and the tests work out the exact risk that it leaves.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from search_or_label.arrays import Bools, Floats

BORDERLINE = 0.5
"""The chance that a careful auditor denies a borderline tag, which is also its error."""

_ALTERNATIVES = np.array([0.0, 0.2, 0.4, 0.6, 0.8, 1.2])
_ALTERNATIVE_WEIGHTS = np.array([0.02, 0.2, 0.5, 0.2, 0.07, 0.01])
"""The error rates that a tested one is compared with, as multiples of the allowed rate.
Any choice is valid. This one is quickest where audits aim."""

_LARGEST_INFLATION = 1000
"""A sample from a set so many times larger is as good as one with replacement."""
_ROUNDING = 1e-6
"""Keeps a count that should be whole from falling just below it."""


@dataclass(frozen=True)
class SequentialTest:
    """A test of how many errors a set of tags has, which may be read after every answer.

    Attributes:
        size: The number of tags.
        allowed: The error rate that the test is quickest to rule out.
        risk: The chance that it ever rules out the truth.
        smallest_error: `BORDERLINE`, or 1 to take every answer as certain.
    """

    size: int
    allowed: float
    risk: float
    smallest_error: float = BORDERLINE

    def rules_out(self, errors: ArrayLike, asked: ArrayLike, denied: ArrayLike) -> Bools:
        """Whether `denied` of `asked` tags rule out so many `errors` in the set, and any more."""
        alternatives = np.floor(_ALTERNATIVES * self.allowed * self.size).clip(max=self.size)
        likelihoods = self._log_likelihood(alternatives[:, None], asked, denied)
        mixture = np.logaddexp.reduce(np.log(_ALTERNATIVE_WEIGHTS)[:, None] + likelihoods, axis=0)
        tested = self._log_likelihood(errors, asked, denied)
        sample_is_better = np.multiply(errors, asked) > np.multiply(denied, self.size)
        return sample_is_better & (tested <= mixture + np.log(self.risk))

    def ever_rules_out(self, errors: float, sample: Bools) -> bool:
        """Whether any start of a sample does so. `sample` says of each tag if it was denied."""
        denied = np.append(0, np.cumsum(sample))
        return bool(self.rules_out(errors, np.arange(len(denied)), denied).any())

    def fewest_above(self, limit: ArrayLike) -> Floats:
        """The smallest number of errors that a set can have and that exceeds `limit`."""
        steps = np.floor(np.divide(limit, self.smallest_error) + _ROUNDING)
        return (steps + 1) * self.smallest_error

    def upper_bound(self, sample: Bools, limit: float) -> float:
        """The most errors that the sample leaves possible, given that they are at most `limit`."""
        counts = np.arange(0, float(self.fewest_above(limit)), self.smallest_error).tolist()
        first_ruled_out = bisect_left(counts, True, key=lambda n: self.ever_rules_out(n, sample))
        return counts[first_ruled_out - 1]

    def _log_likelihood(self, errors: ArrayLike, asked: ArrayLike, denied: ArrayLike) -> Floats:
        """Of one sequence of answers, if the set has so many errors."""
        rate = np.minimum(np.divide(errors, self.size), 1)
        size = self.size * self._inflation(rate)
        return (
            _log_ways_to_draw(denied, among=rate * size)
            + _log_ways_to_draw(np.subtract(asked, denied), among=(1 - rate) * size)
            - _log_ways_to_draw(asked, among=size)
        )

    def _inflation(self, rate: Floats) -> Floats:
        """How many times larger a set of clear tags must be for its answers to vary as much."""
        if self.smallest_error == 1:
            return np.ones_like(rate)
        # Of the variance of an answer, this share is between the tags. The rest is luck.
        between_tags = (self.smallest_error - rate) / np.maximum(1 - rate, _ROUNDING)
        return 1 / np.maximum(between_tags, 1 / _LARGEST_INFLATION)


def _log_ways_to_draw(drawn: ArrayLike, among: ArrayLike) -> Floats:
    left = np.subtract(among, drawn)
    ways = gammaln(np.add(among, 1)) - gammaln(np.maximum(left, 0) + 1)
    return np.where(left > -_ROUNDING, ways, -np.inf)
