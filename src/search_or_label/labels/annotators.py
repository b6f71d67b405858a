"""How often each annotator errs, and so what their answers are worth (Dawid and Skene 1979).

Nobody knows the truth, but errors show in three ways: people disagree with each other, with
themselves when asked again, and with a model that has not seen their answer. Someone who marks one
photo in ten even where every concept's model is sure that there is nothing has a false-alarm rate
of about a tenth. The rates are those that make all the answers likeliest, together with a curve
from each concept's score to its chance of presence. A model has a say only where it has proved
itself: one that cannot tell the marked photos from the others disagrees with everybody.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import coo_array
from scipy.special import expit, logit

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT, Bools, Floats, Ints, Keys, States
from search_or_label.labels.answers import LABELS_FILE, Answers
from search_or_label.ranking import normalise
from search_or_label.sampling import FEWEST_EXAMPLES, sample

MODEL_BLIND, MODEL_FOOLED = 0.002, 0.01
"""No model is surer than this that a concept is absent, or present. So as much disagreement with
it is put down to the model, and not to a person."""

BEYOND_DOUBT = 20
"""A weight of evidence from which on no model has a say."""

OVERLOOKED = 0.25
"""The share of the wrong tags that somebody who is correcting others is taken to leave alone."""

_PROVING_SHARE, _BEYOND_LUCK = 0.6, 3.0
"""Of a model's best photos, and in standard errors."""

_MOST_DOUBT = 1 / 4
"""By models alone, a rate must be two standard errors above 0."""

_MOST_ANSWERS = 200_000
_FEWEST_A_CONCEPT = 300
"""A study with more answers is fitted on a sample of each concept's photos, of at least these."""
_CORRECT_IN_ADVANCE = np.array([6.0, 6.0, 1.0])
"""The prior: everyone starts with this many right answers of each kind, and one fresh repeat."""
_CURVE_PRIOR = np.array([[-3.0, 1.5], [4.0, 2.0]])
"""The means and the spreads of a curve's intercept and slope."""
_LEAST, _MOST = 1e-4, 0.95
_MOST_PARAMETERS = 3000
_TINY = 1e-30
_CERTAIN = 1e-12


@dataclass(frozen=True)
class Rates:
    """An annotator's errors. The default is someone who never errs."""

    miss: float = 0.0
    """The share of the photos that show a concept which they pass over."""
    false: float = 0.0
    """The share of the other photos that they mark."""
    habit: float = 0.5
    """The chance that, asked again, they only repeat themselves."""
    miss_error: float = 0.0
    false_error: float = 0.0
    """The standard errors."""
    alone: float = 1.0
    """The share of their answers that no colleague has checked."""

    @property
    def errs(self) -> bool:
        return self.miss > 0 or self.false > 0

    def marks(self, chances: Floats) -> Floats:
        """The chance that they mark a photo, given the chance that it shows the concept."""
        return self.false + (1 - self.miss - self.false) * chances

    def proven(self) -> "Rates":
        """Give them the benefit of the doubt: a rate that may be the model's fault counts as 0.

        The result is rounded, so that an answer about one concept seldom moves the tags of all.
        """
        pairs = ((self.miss, self.miss_error), (self.false, self.false_error))
        doubts = [self.alone * (error / max(rate, _TINY)) ** 2 for rate, error in pairs]
        miss, false = (
            rate * (1 - doubt) * (doubt < _MOST_DOUBT)
            for (rate, _), doubt in zip(pairs, doubts, strict=True)
        )
        return Rates(round(miss, 3), round(false, 3), round(self.habit, 2))


def anybody_errs(answers: Answers, rates: Mapping[str, Rates]) -> bool:
    return any(rates.get(name, Rates()).proven().errs for name in answers.names)


def weight_of_evidence(answers: Answers, rates: Mapping[str, Rates]) -> Floats:
    """Return (photos,): the log-odds that the answers add to a photo's, or 0 if there are none."""
    if answers.is_empty:
        # Most of a thousand concepts have no answer, and this takes no memory.
        return np.broadcast_to(0.0, len(answers.corrected))
    proven = [astuple(rates.get(name, Rates()).proven())[:3] for name in answers.names]
    by_answer = np.array(proven).reshape(-1, 3)[answers.annotators]
    if_present, if_absent = np.maximum(
        _likelihoods(answers.present, answers.previous, by_answer), _CERTAIN
    )
    weights = np.bincount(answers.photos, np.log(if_present / if_absent), len(answers.corrected))
    certain, glanced = (
        [states == PRESENT, states == ABSENT] for states in (answers.corrected, answers.left_alone)
    )
    glance = -np.log(OVERLOOKED)
    return np.select([*certain, *glanced], [np.inf, -np.inf, glance, -glance], weights)


def doubted(chance: Floats) -> Floats:
    """A model's chance of presence, as far as it may be held against a person."""
    return MODEL_BLIND + (1 - MODEL_BLIND - MODEL_FOOLED) * chance


def chance_given_answers(prior: Floats, weights: Floats) -> Floats:
    """Combine a model's chances (..., photos) with the `weight_of_evidence` of the answers."""
    answered = np.flatnonzero(weights)
    if not len(answered):
        return prior
    weights, chance = weights[answered], prior.copy()
    weighed = expit(logit(doubted(prior[..., answered])) + weights)
    chance[..., answered] = np.where(np.abs(weights) < BEYOND_DOUBT, weighed, weights > 0)
    return chance


def typical_rates(concepts: Sequence[Answers], rates: Mapping[str, Rates]) -> Rates:
    """What to expect of the next answer: the proven rates of the people who answered so far."""
    counts: Counter[str] = Counter()
    for answers in concepts:
        given = np.bincount(answers.independent.annotators, minlength=len(answers.names))
        counts += Counter(dict(zip(answers.names, given.tolist(), strict=True)))
    del counts[LABELS_FILE]
    if not counts:
        return Rates()
    proven = [astuple(rates.get(name, Rates()).proven()) for name in counts]
    return Rates(*np.average(proven, axis=0, weights=list(counts.values())).tolist())


def has_proved_itself(scores: Floats | None, answers: Answers) -> bool:
    """Whether people mark most of a model's best photos, and more of them than luck would give.

    The order of the rest says little: where a concept is rare, most marks there are slips.
    """
    if scores is None:
        return False
    # A correction or an example that nobody was asked for is no test.
    asked = answers.independent
    photos = np.flatnonzero(~np.isnan(scores) & (asked.counts() > 0))
    marks = asked.latest()[photos[np.argsort(-scores[photos], kind="stable")]] == PRESENT
    if marks.all() or not marks.any():
        return False
    best, usual = np.arange(1, len(marks) + 1), marks.mean()
    marked = np.cumsum(marks)
    luck = np.sqrt(best * usual * (1 - usual) * (1 - best / len(marks)))
    is_proof = (marked >= _PROVING_SHARE * best) & (marked - best * usual > _BEYOND_LUCK * luck)
    return bool(is_proof[FEWEST_EXAMPLES:-1].any())


def estimate_rates(
    concepts: Sequence[tuple[Answers, Floats | None]], keys: Keys
) -> dict[str, Rates]:
    """Fit everyone's rates to each concept's answers and its scores, which must be out-of-fold."""
    names = sorted({name for answers, _ in concepts for name in answers.names})
    most = max(_FEWEST_A_CONCEPT, _MOST_ANSWERS // max(len(concepts), 1))
    parts = []
    for answers, scores in concepts:
        telling = scores if has_proved_itself(scores, answers) else None
        if telling is not None or _has_second_opinions(answers):
            parts.append(_Cells.of(answers, telling, keys, most, names))
    if not parts:
        return {}
    fit = _Fit(parts, len(names))
    rates, errors = fit.solve()
    columns = np.column_stack([rates, errors[:, :2], fit.shares_alone()])
    return {name: Rates(*row) for name, row in zip(names, columns.tolist(), strict=True)}


def _has_second_opinions(answers: Answers) -> bool:
    counts = answers.independent.counts()
    return bool((counts > 1).any() or (counts[answers.corrected != NOT_JUDGED] > 0).any())


class _Cells(NamedTuple):
    """One concept's answered photos, and the answers about them."""

    scores: Floats
    corrected: States
    cells: Ints
    annotators: Ints
    present: Bools
    previous: States

    @classmethod
    def of(
        cls, answers: Answers, scores: Floats | None, keys: Keys, most: int, names: list[str]
    ) -> Self:
        standard = np.zeros(len(keys))
        if scores is not None:
            scored = ~np.isnan(scores)
            standard[scored] = normalise(scores[scored])
        answers = answers.independent
        photos = sample(answers.counts() > 0, keys, most)
        kept = answers.among(photos)
        numbers = np.searchsorted(names, kept.names)[kept.annotators]
        return cls(
            standard[photos], kept.corrected, kept.photos, numbers, kept.present, kept.previous
        )


class _Fit:
    """The likelihood of all the answers. Its parameters are (concepts, 2), then (people, 3)."""

    def __init__(self, parts: Sequence[_Cells], people: int) -> None:
        sizes = [len(part.scores) for part in parts]
        starts = np.cumsum([0, *sizes[:-1]])
        shifted = [p._replace(cells=p.cells + at) for p, at in zip(parts, starts, strict=True)]
        self._all = all_ = _Cells(*map(np.concatenate, zip(*shifted, strict=True)))
        self._concepts, self._people = len(parts), people
        self._concept = np.repeat(np.arange(len(parts)), sizes)
        cells, first_rate = np.arange(len(all_.scores)), 2 * len(parts) + 3 * all_.annotators
        # Where each term of `_slopes` belongs in the matrix of cells by parameters.
        self._rows = np.concatenate([cells, cells, *[all_.cells] * 3])
        self._columns = np.concatenate(
            [2 * self._concept, 2 * self._concept + 1, *(first_rate + k for k in range(3))]
        )

    def solve(self) -> tuple[Floats, Floats]:
        """Return the likeliest rates (people, 3), and their standard errors."""
        start = np.append(
            np.tile(_CURVE_PRIOR[0], self._concepts), np.tile([0.1, 0.1, 0.5], self._people)
        )
        # In units of their standard errors, the parameters are about equally easy to move.
        scale = np.sqrt(np.bincount(self._columns, self._slopes(start)[1] ** 2, len(start)) + 1)
        bounds = [(-np.inf, np.inf), (0, np.inf)] * self._concepts
        bounds += [(_LEAST, _MOST)] * (3 * self._people)

        def loss(scaled: Floats) -> tuple[float, Floats]:
            likelihood, slopes = self._slopes(scaled / scale)
            prior, pull, _ = self._prior(scaled / scale)
            gradient = np.bincount(self._columns, slopes, len(start)) + pull
            return -likelihood - prior, -gradient / scale

        limits = np.array(bounds) * scale[:, None]
        found = minimize(
            loss, start * scale, jac=True, bounds=limits, method="L-BFGS-B", options={"ftol": 1e-8}
        )
        best = found.x / scale
        rates, errors = (v[2 * self._concepts :].reshape(-1, 3) for v in (best, self._errors(best)))
        return np.where(rates > 2 * _LEAST, rates, 0), errors

    def shares_alone(self) -> Floats:
        first = self._all.previous == NOT_JUDGED
        cells, annotators = self._all.cells[first], self._all.annotators[first]
        shared = np.bincount(annotators, np.bincount(cells)[cells] > 1, self._people)
        return 1 - shared / np.bincount(annotators, minlength=self._people).clip(min=1)

    def _errors(self, parameters: Floats) -> Floats:
        slopes = coo_array(
            (self._slopes(parameters)[1], (self._rows, self._columns)),
            (len(self._concept), len(parameters)),
        ).tocsr()
        information, curvature = slopes.T @ slopes, self._prior(parameters)[2]
        if len(parameters) > _MOST_PARAMETERS:
            return (information.diagonal() + curvature) ** -0.5
        return np.sqrt(np.linalg.inv(information.toarray() + np.diag(curvature)).diagonal())

    def _prior(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """Return its logarithm, with the slope and the curvature of that."""
        curves, rates = np.split(parameters, [2 * self._concepts])
        mean, spread = np.tile(_CURVE_PRIOR, self._concepts)
        correct, off = np.tile(_CORRECT_IN_ADVANCE, self._people), (curves - mean) / spread
        return (
            float(correct @ np.log1p(-rates) - off @ off / 2),
            np.append(-off / spread, -correct / (1 - rates)),
            np.append(spread**-2, (correct + 1) ** 2),
        )

    def _slopes(self, parameters: Floats) -> tuple[float, Floats]:
        """Return the log-likelihood, and the terms of each cell's slope by each parameter."""
        all_, curves = self._all, parameters[: 2 * self._concepts].reshape(-1, 2)[self._concept]
        rates = parameters[2 * self._concepts :].reshape(-1, 3)[all_.annotators]
        curve = expit(curves[:, 0] + curves[:, 1] * all_.scores)
        reach = 1 - MODEL_BLIND - MODEL_FOOLED
        prior = doubted(curve)
        each = _likelihoods(all_.present, all_.previous, rates)
        with_, without = (np.bincount(all_.cells, np.log(e), len(prior)) for e in each)
        with_ = np.where(all_.corrected == ABSENT, -np.inf, with_ + np.log(prior))
        without = np.where(all_.corrected == PRESENT, -np.inf, without + np.log1p(-prior))
        total = np.logaddexp(with_, without)
        chance = np.exp(with_ - total)

        by_curve = (chance - prior) / (prior * (1 - prior)) * reach * curve * (1 - curve)
        truth = np.array([chance, 1 - chance])[:, all_.cells] / each
        is_repeat = all_.previous != NOT_JUDGED
        fresh = np.where(is_repeat, 1 - rates[:, 2], 1) * np.where(all_.present, 1, -1)
        same = all_.previous == all_.present
        by_habit = is_repeat * (truth * (same - each)).sum(axis=0) / (1 - rates[:, 2])
        terms = [by_curve, by_curve * all_.scores, -truth[0] * fresh, truth[1] * fresh, by_habit]
        return float(total.sum()), np.concatenate(terms)


def _likelihoods(present: Bools, previous: States, rates: Floats) -> Floats:
    """Return (2, answers): the chance of each answer if the concept is there, and if it is not."""
    miss, false, habit = rates.T
    fresh = np.where(present, [1 - miss, false], [miss, 1 - false])
    habit = habit * (previous != NOT_JUDGED)
    return habit * (previous == present) + (1 - habit) * fresh
