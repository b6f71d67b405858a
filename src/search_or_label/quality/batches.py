"""How right a concept's batches are.

Whoever tags a selection may have known more than the model, or been careless, and no score tells
which. So a batch's photos keep the chances that the model gave them without it, until answers
about a random few say how far off those are. Where the batch contradicts the model in many photos,
the concept is not checked until then.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Floats, Ints
from search_or_label.labels.annotators import doubted
from search_or_label.labels.batches import NO_LOT, BatchRows
from search_or_label.labels.settling import ConceptLabels
from search_or_label.quality.calibration import fit_logistic
from search_or_label.quality.weighing import Belief

FEWEST_CHECKS = 12
"""So many answers check a lot."""

_SHARE_THAT_MATTERS, _FEWEST_THAT_MATTER = 0.1, 6
"""Of the tags: how many unchecked contradictions leave the stated figures standing."""
_OFFSET, _SLOPE = (0.0, 3.0), (1.0, 0.3)
"""Priors, as mean and standard deviation, of the line from the model's log-odds to a lot's."""


class Assessed(NamedTuple):
    """A belief that allows for the batches, and the photos to draw the next check of them from."""

    belief: Belief
    to_check: Ints


def assess_batches(
    batches: BatchRows, labels: ConceptLabels, belief: Belief, tagged: Bools
) -> Assessed:
    """`batches` are the concept's own, with those that related concepts imply."""
    if not len(batches):
        return Assessed(belief, batches.photos)
    # A batch has moved its own photos' scores through their likes, and must not vouch for itself.
    prior = belief.unmoved_prior
    unseen = batches.rows(
        (labels.states[batches.photos] == NOT_JUDGED) & (belief.weights[batches.photos] == 0)
    )
    is_contested = (prior[unseen.photos] > 0.5) != (unseen.states == PRESENT)
    chance, spreads = belief.chance.copy(), np.zeros(len(prior), dtype=np.float32)
    is_unchecked = np.zeros(len(unseen), dtype=bool)
    for lot in np.unique(unseen.lots):
        rows, checks = unseen.lots == lot, labels.checks.rows(labels.checks.lots == lot)
        photos = unseen.photos[rows]
        chance[photos], spreads[photos] = _given_checks(prior, photos, checks)
        is_unchecked[rows] = lot != NO_LOT and len(checks) < FEWEST_CHECKS
    spreads[unseen.photos[~is_contested]] = 0
    to_check = unseen.photos[is_contested & is_unchecked & ~labels.answered[unseen.photos]]
    matters = len(to_check) >= max(_SHARE_THAT_MATTERS * tagged.sum(), _FEWEST_THAT_MATTER)
    return Assessed(
        replace(belief, chance=chance, spreads=spreads), to_check if matters else to_check[:0]
    )


def _given_checks(prior: Floats, photos: Ints, checks: BatchRows) -> tuple[Floats, Floats | float]:
    """The chances of some photos of one lot, and the standard errors of their log-odds."""
    if not len(checks):
        return prior[photos], _OFFSET[1]
    known, unknown = (logit(doubted(prior[chosen])) for chosen in (checks.photos, photos))
    middle = known.mean()

    def columns(log_odds: Floats) -> Floats:
        return np.column_stack([np.ones(len(log_odds)), log_odds - middle])

    priors = [(middle + _OFFSET[0], _OFFSET[1]), _SLOPE]
    line, covariance = fit_logistic(columns(known), checks.states * 1.0, priors)
    at = columns(unknown)
    return expit(at @ line), np.sqrt(np.sum(at @ covariance * at, axis=1))
