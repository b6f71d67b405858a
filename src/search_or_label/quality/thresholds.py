"""Turning one concept's scores into tags, from labels that need not be a fair sample."""

from dataclasses import dataclass

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Floats, States
from search_or_label.quality.calibration import is_calibrated, is_checked
from search_or_label.quality.weighing import Belief

OWN_AIM, NOT_FOUND = "your own", "not found"

_LEAST_PRECISION, _LEAST_OF_A_GUESS = 0.2, 0.04
"""Where the model's tags would be right less often, it tags nothing: the best F1 would only pick
the least unlikely photos, or all of them. A guess may be far too low, and so gets more room."""
_FEWEST_ANSWERS = 12
"""From so many on, with a find among them, the chances are more than a guess."""


@dataclass(frozen=True)
class Cut:
    """A threshold, and how good the model's own tags are under it. NaN is unknown."""

    threshold: float = np.nan
    aim: str = "no model"
    model_precision: float = np.nan
    model_recall: float = np.nan


def cut_scores(
    scores: Floats,
    labels: States,
    belief: Belief,
    precision: float | None = None,
    threshold: float | None = None,
) -> Cut:
    """Choose a threshold, unless one is given. `labels` overrule the model.

    Infinity is given for a term of a long list that was not found.
    """
    scored, aim = ~np.isnan(scores), NOT_FOUND if threshold == np.inf else OWN_AIM
    if not scored.any():
        return Cut()
    if threshold is None:
        aim = f"precision {precision:g}" if precision else "best F1"
        threshold = best_threshold(scores, labels, belief, precision)
    if not is_calibrated(belief.sampled[scored]):
        return Cut(threshold, aim)
    passing, chance = scores[scored] >= threshold, belief.chance[scored]
    hits, tags = float(chance[passing].sum()), passing.sum()
    return Cut(threshold, aim, hits / tags if tags else np.nan, hits / chance.sum())


def best_threshold(
    scores: Floats, labels: States, belief: Belief, precision: float | None = None
) -> float:
    """As `choose_threshold`, but handpicked photos have no say, and a glance only where it fell."""
    if precision or not belief.unpicked:
        return choose_threshold(scores, labels, belief.chance, precision, belief.sampled)
    unmoved, chance, left_out, glanced_at = belief.unpicked
    others, sampled = np.where(left_out, NOT_JUDGED, [labels, belief.sampled])
    before = choose_threshold(unmoved, others, chance, None, sampled)
    if glanced_at is None or np.isnan(scores[glanced_at]).all():
        return before
    by_all = choose_threshold(scores, labels, belief.chance, None, belief.sampled)
    lowest, highest = (float(end(scores[glanced_at])) for end in (np.nanmin, np.nanmax))
    if by_all < lowest:
        return min(before, lowest)
    return max(before, highest) if by_all > highest else by_all


def choose_threshold(
    scores: Floats, labels: States, chance: Floats, precision: float | None, sampled: States
) -> float:
    """Return the lowest score to tag, or infinity if no photo should be.

    It gives the best expected F1 of the final tags, in which a label overrules the model,
    provided that enough of the model's own tags are right. With `precision`, it tags all that it
    can while that share is. Scores may be NaN. `sampled` has the labels behind the chances.
    """
    # A first page with nothing marked may have been saved in haste.
    has_finds = (sampled == PRESENT).any() and (sampled != NOT_JUDGED).sum() >= _FEWEST_ANSWERS
    is_guess = not (has_finds or is_checked(sampled))
    least, scored = _LEAST_OF_A_GUESS if is_guess else _LEAST_PRECISION, ~np.isnan(scores)
    scores, labels, chance = scores[scored], labels[scored], chance[scored]
    order, confirmed = np.argsort(-scores), chance[labels == PRESENT]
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
        total = max(chance.sum(), 1e-9)
        final = (confirmed.sum() + open_hits) / (len(confirmed) + open_passing + total)
        final[open_hits < least * open_passing] = -1
        # Among judged photos the threshold changes no tag, so there it serves new photos best.
        best = np.flatnonzero(final == final.max())[::-1]
        choice = best[np.argmax(hits[best] / (passing[best] + total))]
    return float(ranked[passing[choice] - 1]) if choice else np.inf


def final_tags(scores: Floats, labels: States, threshold: float) -> Bools:
    return np.where(labels == NOT_JUDGED, scores >= threshold, labels == PRESENT)
