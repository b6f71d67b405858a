"""What the answers about some concepts say of the others' names.

If the first few names of a study turn out to be right far oftener than was guessed, as in photos
where every garment is common, the next probably will too. If names that seemed to fit every photo
did not, the rest of those will not either.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from search_or_label.arrays import NOT_JUDGED, Floats, States
from search_or_label.models.expectation import Expectation
from search_or_label.models.fitted import FITTED
from search_or_label.models.from_names import NOT_FOUND_FROM
from search_or_label.quality.calibration import fit_logistic
from search_or_label.quality.priors import Prior, Scale

_MOST_SURPRISE = 2.0
_STEP = 0.25
"""The result is rounded, so that an answer about one concept seldom moves the tags of all."""


class Surprise(NamedTuple):
    """The log-odds by which answers found a concept likelier than its name had promised."""

    expected: Expectation
    log_odds: float
    variance: float

    @classmethod
    def of(cls, by_name: Floats, sampled: States, expected: Expectation) -> Self:
        """`by_name` has each photo's score by the name alone, or NaN."""
        by_name, sampled = by_name[scored := ~np.isnan(by_name)], sampled[scored]
        scale, judged = Scale.of(by_name), sampled != NOT_JUDGED
        guess = scale.columns(by_name[judged]) @ Prior.of(scale, by_name, expected).means[:-1]
        columns = np.column_stack([np.ones(len(guess)), guess])
        fitted, covariance = fit_logistic(columns, sampled[judged], [(0, 4), (1, 1e-3)])
        return cls(expected, float(fitted[0]), float(covariance[0, 0]))


def with_shared_lead(expected: Expectation, surprises: Sequence[Surprise]) -> Expectation:
    """Add the mean surprise of the names of the same kind, as far as it is more than luck."""
    # That other concepts are common does not make an absent one so.
    if expected.absence >= NOT_FOUND_FROM:
        return expected
    alike = [
        surprise
        for surprise in surprises
        if surprise.expected.absence < NOT_FOUND_FROM
        and (surprise.expected.frequency is None) == (expected.frequency is None)
    ]
    fitted = FITTED.sharing
    weights = np.array([1 / (fitted.within_a_study**2 + each.variance) for each in alike])
    # A name that means something else altogether says no more of the others than one that is off.
    limit = _MOST_SURPRISE if expected.frequency is None else np.inf
    total = weights @ np.clip([surprise.log_odds for surprise in alike], -limit, limit)
    lead = total / (weights.sum() + fitted.between_studies**-2)
    return expected._replace(lead=_STEP * round(lead / _STEP))
