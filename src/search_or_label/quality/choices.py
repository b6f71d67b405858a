"""The chances of a `one_of` set, where an answer is a choice and mistakes have a pattern.

Someone who errs takes a cat for a dog far more often than for a ship. So each annotator gets a
table of what they say when they see each concept, which is fitted in turns with the chances
(Dawid and Skene 1979).
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logit, softmax

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.labels.annotators import Rates, weight_of_evidence
from search_or_label.labels.answers import Answers
from search_or_label.ranking import normalise

_ROUNDS = 60
_FIRST_SLOPE = 2.0
_MOST_FITTED = 10_000
_LEAST_CHANCE, _CERTAIN = 1e-12, 1e6
_FROM_THE_CROWD = 10
"""A row of an annotator's table starts with this many answers that are like everybody's."""
_INDEPENDENCE = 0.7
"""What a choice counts for beside the models. A picture that misleads a person tends to leave the
models unsure too, and the fit then takes the person's mistake for the truth."""


class _Choices(NamedTuple):
    photos: Ints
    annotators: Ints
    concepts: Ints


def chances_of_one(
    priors: Floats, answers: Sequence[Answers], rates: Mapping[str, Rates]
) -> Floats:
    """Return (concepts, photos), adding up to 1, from each concept's own chances and answers."""
    names = sorted({name for said in answers for name in said.names})
    miss = np.array([rates.get(name, Rates()).proven().miss for name in names])
    choices, others = _find_choices(answers, names, miss > 0)
    weights = np.clip([weight_of_evidence(said, rates) for said in others], -_CERTAIN, _CERTAIN)
    priors = priors.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    if not len(choices.photos):
        return softmax(np.log(priors) + weights, axis=0)
    # Each concept's own curve took some of the annotators' mistakes for the model's doubt.
    log_odds = np.array([normalise(row) for row in logit(priors)], dtype=float)
    photos = np.unique(choices.photos)
    photos = photos[:: 1 + len(photos) // _MOST_FITTED]
    sampled = _Choices(*(column[np.isin(choices.photos, photos)] for column in choices))
    sampled = sampled._replace(photos=np.searchsorted(photos, sampled.photos))
    curve, tables = _fit(log_odds[:, photos], weights[:, photos], sampled, miss)
    return _chances(_log_priors(curve, log_odds) + weights, choices, tables**_INDEPENDENCE)


def share_out(priors: Floats, is_calibrated: Bools) -> Floats:
    """A curve without labels is a guess, while the others of its set tell what is left for it."""
    if not is_calibrated.any():
        return priors
    left_over = (1 - priors[is_calibrated].sum(axis=0)).clip(min=0)
    guessed = priors[~is_calibrated].sum(axis=0).clip(min=_LEAST_CHANCE)
    return np.where(is_calibrated[:, None], priors, priors * left_over / guessed)


def _find_choices(
    answers: Sequence[Answers], names: list[str], is_erring: Bools
) -> tuple[_Choices, list[Answers]]:
    """Return where one who errs named a concept and denied all others, and the other answers."""
    looks = [
        said.photos * len(names) + np.searchsorted(names, said.names)[said.annotators]
        for said in answers
    ]
    look, present = np.concatenate(looks), np.concatenate([said.present for said in answers])
    concepts = np.repeat(np.arange(len(answers)), list(map(len, looks)))
    distinct, numbers, counts = np.unique(look, return_inverse=True, return_counts=True)
    is_choice = (counts == len(answers)) & (np.bincount(numbers, present) == 1)
    chosen = distinct[is_choice & is_erring[distinct % max(len(names), 1)]]
    named = present & np.isin(look, chosen)
    others = [said.rows(~np.isin(rows, chosen)) for said, rows in zip(answers, looks, strict=True)]
    return _Choices(*np.divmod(look[named], max(len(names), 1)), concepts[named]), others


def _fit(
    log_odds: Floats, weights: Floats, choices: _Choices, miss: Floats
) -> tuple[Floats, Floats]:
    """Return the curve of `_log_priors`, and the tables (annotators, said, seen)."""
    size, miss = len(log_odds), miss[:, None, None]
    curve = np.append(_FIRST_SLOPE, np.zeros(size))
    tables = np.where(np.eye(size), 1 - miss, miss / (size - 1))

    def loss(curve: Floats, chances: Floats) -> tuple[float, Floats]:
        fitted = _log_priors(curve, log_odds)
        excess = np.exp(fitted) - chances
        return -(chances * fitted).sum(), np.append((excess * log_odds).sum(), excess.sum(axis=1))

    for _ in range(_ROUNDS):
        chances = _chances(_log_priors(curve, log_odds) + weights, choices, tables)
        counts = np.zeros_like(tables)
        np.add.at(counts, (choices.annotators, choices.concepts), chances.T[choices.photos])
        crowd = counts.sum(axis=0) + 1 / size + np.eye(size)
        counts += _FROM_THE_CROWD * crowd / crowd.sum(axis=0)
        tables = counts / counts.sum(axis=1, keepdims=True)
        curve = minimize(loss, curve, chances, "L-BFGS-B", True, options={"maxiter": 3}).x
    return curve, tables


def _log_priors(curve: Floats, log_odds: Floats) -> Floats:
    """The concepts' models share their mistakes, so their odds need a scale and offsets."""
    return log_softmax(curve[0] * log_odds + curve[1:, None], axis=0)


def _chances(log_chances: Floats, choices: _Choices, tables: Floats) -> Floats:
    np.add.at(log_chances.T, choices.photos, np.log(tables[choices.annotators, choices.concepts]))
    return softmax(log_chances, axis=0)
