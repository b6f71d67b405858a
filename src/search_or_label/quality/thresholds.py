"""Turning one concept's scores into tags, from labels that need not be a fair sample.

A labelling policy asks about the photos that score high, so counting hits among the judged photos
would flatter any threshold. But the choice went by the scores, which leaves the chance of presence
at a given score unbiased. That curve is fitted, and stands in for the labels that are missing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Labels
from search_or_label.models.ranking import normalise
from search_or_label.models.sampling import FEWEST_EXAMPLES

# Until there are labels, pretend to have seen these shares of positives at these z-scores.
_ASSUMED_SHARES = {0.0: 0.01, 2.2: 0.5}
_ASSUMED_PHOTOS = 4
_SEARCHED_IN_VAIN = 100
"""After this many judgements without a find, the best F1 would only pick the least unlikely."""


@dataclass(frozen=True)
class Quality:
    precision: float
    recall: float


def is_calibrated(labels: Labels) -> bool:
    return min((labels == PRESENT).sum(), (labels == ABSENT).sum()) >= FEWEST_EXAMPLES


def chances(scores: Floats, labels: Labels) -> Floats:
    """Each photo's probability of showing the concept: 1 or 0 if judged, else by Platt scaling."""
    judged, standard = labels != NOT_JUDGED, normalise(scores).astype(np.float64)
    if judged.all():
        return labels.astype(np.float64)
    places, shares = np.array(list(_ASSUMED_SHARES.items())).T
    curve = LogisticRegression(C=1e4, solver="newton-cholesky").fit(
        np.concatenate([standard[judged], places, places])[:, None],
        np.concatenate([labels[judged], np.repeat([PRESENT, ABSENT], len(places))]),
        np.concatenate([np.ones(judged.sum()), _ASSUMED_PHOTOS * np.append(shares, 1 - shares)]),
    )
    return np.where(judged, labels, expit(curve.decision_function(standard[:, None])))


def choose_threshold(
    scores: Floats, labels: Labels, chance: Floats, precision: float | None = None
) -> float:
    """Return the lowest score to tag, or infinity if no photo should be.

    It gives the best expected F1 of the final tags, in which a label overrules the model. With
    `precision`, it tags all that it can while that share of the model's own tags is right.
    """
    if (labels == ABSENT).sum() >= _SEARCHED_IN_VAIN and not (labels == PRESENT).any():
        return np.inf
    order = np.argsort(-scores, kind="stable")
    ranked, chance, is_open = scores[order], chance[order], labels[order] == NOT_JUDGED
    # Tied photos pass together. Candidate 0 passes none.
    passing = np.append(0, np.flatnonzero(np.append(ranked[1:] < ranked[:-1], True)) + 1)
    hits, open_hits, open_passing = (
        np.append(0, np.cumsum(values))[passing] for values in (chance, chance * is_open, is_open)
    )
    if precision is not None:
        precise = (hits >= precision * passing) & (open_hits >= precision * open_passing)
        choice = np.flatnonzero(precise)[-1]
    else:
        confirmed, total = (labels == PRESENT).sum(), max(chance.sum(), 1e-9)
        final = (confirmed + open_hits) / (confirmed + open_passing + total)
        # Among judged photos the threshold changes no tag, so there it serves new photos best.
        choice = np.lexsort((hits / (passing + total), final))[-1]
    return float(ranked[passing[choice] - 1]) if choice else np.inf


def final_tags(scores: Floats, labels: Labels, threshold: float) -> Bools:
    return np.where(labels == NOT_JUDGED, scores >= threshold, labels == PRESENT)


def expected_quality(tagged: Bools, chance: Floats) -> Quality:
    """NaN where there is nothing to divide by."""
    hits = chance[tagged].sum()
    return Quality(*(float(hits / n) if n else np.nan for n in (tagged.sum(), chance.sum())))
