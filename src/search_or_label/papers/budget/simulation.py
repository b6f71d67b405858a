"""Accuracy against labelling time, for the budget policy and for simpler ways to spend the time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.asking.policy import BudgetPolicy
from search_or_label.asking.tasks import Answer
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.papers.budget.trial import Trial
from search_or_label.papers.kennedy.decision import labelling_curves
from search_or_label.papers.yan.simulation import (
    ActionLog,
    SimulatedAnnotator,
    as_perceived,
    error_chances,
)
from search_or_label.settings.effort import ErrorSettings

KEPT_SHARES = (0.05, 0.10, 0.25)
"""The shares of the hours at which the held-out scores are kept."""

_DEFAULT_SHARES = (0.01, 0.025, *KEPT_SHARES, 0.15, 0.5)
_BASELINE_SHARES = (0.025, *KEPT_SHARES, 0.5)
_RATE_AGAIN_AFTER = 1.25
"""The annotator's error rates are fitted again when the answers have grown by this factor."""


@dataclass(frozen=True)
class Questions:
    """Browse judgements in the order asked. `photo` is a place in the trial's pool."""

    photo: Ints
    concept: Ints
    present: Bools


class BudgetSimulation:
    """Spends shares of the time that it would take to browse a trial's pool for every concept."""

    def __init__(self, trial: Trial, timings: Timings, errors: ErrorSettings | None = None) -> None:
        self._trial, self._timings = trial, timings
        self._errors = error_chances(
            trial.truth, np.hstack(trial.features), errors or ErrorSettings()
        )
        self._said = as_perceived(trial.truth, self._errors)
        self._hours = self._hours_for(self._said)
        self.full_hours = float(self._hours.sum())
        self.full_scores = trial.scores(np.ones_like(trial.truth), self._said)
        self._full_aps = self._aps(self.full_scores)
        self._free_aps = self._aps(trial.scores(np.zeros_like(trial.truth)))

    def ask_by_policy(self, share: float) -> tuple[Questions, float | None]:
        """Run the policy for a share of the hours, also past the point where it would stop.

        Returns its questions, and the share at which it found that labelling no longer pays.
        """
        annotator = SimulatedAnnotator(self._trial.truth, self._errors)
        answers: list[Answer] = []
        log, spent, stop = ActionLog.of(answers), 0.0, None
        rates, rated_at = None, 0
        while spent <= share:
            if len(log.image) >= _RATE_AGAIN_AFTER * rated_at:
                rates, rated_at = None, len(log.image)
            tags = self._trial.tags(log, self._timings, rates)
            pages, rates = BudgetPolicy(tags, carries_on=stop is not None).next_pages(), tags.rates
            if not pages and stop is not None:
                break
            if not pages:
                stop = spent
            answers += map(annotator.answer, pages)
            log = ActionLog.of(answers)
            spent = log.hours(self._timings) / self.full_hours
        return self.within(Questions(log.image, log.concept, log.present), share), stop

    def ask_evenly(self, *, top_ranked: bool) -> Questions:
        """Ask about as many photos for each concept: at random, or the free models' best first."""
        at_random = np.argsort(self._trial.keys, kind="stable")
        orders = [
            at_random[np.argsort(-free["best"][at_random], kind="stable")]
            if top_ranked and free
            else at_random
            for free in self._trial.free_scores
        ]
        concepts = np.tile(np.arange(len(orders)), len(at_random))
        photos = np.column_stack(orders).ravel()
        return Questions(photos, concepts, self._said[photos, concepts])

    def within(self, questions: Questions, share: float) -> Questions:
        """The first questions, as many as fit into a share of the hours."""
        fits = self._hours_for(questions.present).cumsum() <= share * self.full_hours
        return Questions(questions.photo[fits], questions.concept[fits], questions.present[fits])

    def curve(
        self, questions: Questions, shares: Sequence[float]
    ) -> tuple[pd.DataFrame, dict[float, Floats]]:
        """Train at each share of the hours. Returns rows of the curve, and the held-out scores."""
        points, scores = [(0.0, self._free_aps.mean())], {}
        for share in sorted(shares):
            asked = self.within(questions, share)
            scores[share] = self._trial.scores(*self._cells(asked))
            aps = self._aps(scores[share])
            points.append((self._hours_for(asked.present).sum(), aps.mean()))
        return self._with_shares(pd.DataFrame(points, columns=["hours", "map"])), scores

    def whole_concept_curves(self, predicted_gains: Floats | None) -> pd.DataFrame:
        """Label concepts in full, in the orders of Kennedy et al. Has a column `policy` too."""
        gains = self._full_aps - self._free_aps
        predicted = gains if predicted_gains is None else predicted_gains
        curves = labelling_curves(self._free_aps, gains, predicted, self._hours.sum(axis=0))
        if predicted_gains is None:
            curves = curves[curves["order"] != "predicted"]
        return self._with_shares(curves).assign(policy="concepts_" + curves["order"])

    def _aps(self, scores: Floats) -> Floats:
        """Terms whose mean is the MAP. A concept with no held-out positive only costs time."""
        aps = self._trial.average_precisions(scores)
        return np.nan_to_num(aps) / np.isfinite(aps).mean()

    def _cells(self, questions: Questions) -> tuple[Bools, Bools]:
        """The cells that were asked about, and the last answer to each."""
        asked, said = np.zeros((2, *self._said.shape), dtype=bool)
        asked[questions.photo, questions.concept] = True
        said[questions.photo, questions.concept] = questions.present
        return asked, said

    def _hours_for(self, present: Bools) -> Floats:
        return np.where(present, self._timings.t_p, self._timings.t_n) / SECONDS_PER_HOUR

    def _with_shares(self, points: pd.DataFrame) -> pd.DataFrame:
        return points.assign(
            hours_share=points["hours"] / self.full_hours,
            map_share=points["map"] / self._full_aps.mean(),
        )[["hours", "hours_share", "map", "map_share"]]


@dataclass(frozen=True)
class Comparison:
    """The budget policy beside the baselines, on one trial."""

    curve: pd.DataFrame
    """The rows of budget/curve.csv."""
    questions: Questions
    """The default policy's."""
    scores: dict[str, Floats]
    """(held-out photos, concepts) at each of `KEPT_SHARES`, and for `full`."""
    stop_share: float | None
    """Where the default policy would have stopped by itself, if within the simulated hours."""


def compare_policies(
    trial: Trial,
    timings: Timings,
    predicted_gains: Floats | None,
    errors: ErrorSettings | None = None,
) -> Comparison:
    """Run the budget policy and every baseline. `predicted_gains` (concepts,) orders concepts."""
    simulation = BudgetSimulation(trial, timings, errors)
    questions, stop = simulation.ask_by_policy(max(_DEFAULT_SHARES))
    default, scores = simulation.curve(questions, _DEFAULT_SHARES)
    curves = [default.assign(policy="default")]
    whole = simulation.whole_concept_curves(predicted_gains)
    for name, top_ranked in (("top_ranked", True), ("random_photos", False)):
        points, _ = simulation.curve(simulation.ask_evenly(top_ranked=top_ranked), _BASELINE_SHARES)
        # With all of the hours, every way of spending them comes to the same.
        curves.append(pd.concat([points, whole.tail(1)]).assign(policy=name))
    return Comparison(
        curve=pd.concat([*curves, whole], ignore_index=True)[["policy", *default.columns]],
        questions=questions,
        scores={f"{share:.2f}": scores[share] for share in KEPT_SHARES}
        | {"full": simulation.full_scores},
        stop_share=stop,
    )
