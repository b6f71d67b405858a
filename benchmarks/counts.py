"""Simulated counts on the panel's fields: whether the intervals hold, and what they take.

Usage: python -m benchmarks.counts [--trials 500] [--cases WORD ...] [--ppi]

Each trial takes a random concept of a random field, with the scores that its name gives. The
annotator is simulated, and errs only where a case says so. `answers` are photos: about a few of
them, it is asked twice. Each stage calibrates those scores anew, as the product
does, but no model is trained again, so the product should need fewer answers than this.

A trial counts until it is within 10%. It *fails* if the interval lacks the truth after any page.
Beside it runs a uniform random sample, with the same kind of interval and no model.
`--ppi` needs the package ppi-python, which gets the same chances and as many answers.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.fields import FIELDS, rankings
from search_or_label.arrays import NOT_JUDGED, Bools, Floats
from search_or_label.asking.policy import PAGE_SIZE
from search_or_label.labels.timing import Timings
from search_or_label.models.expectation import Expectation
from search_or_label.quality.calibration import Curve
from search_or_label.quality.counts import Count, Tally
from search_or_label.quality.samples import Known
from search_or_label.ranking import average_precision

WITHIN, GOOD_AP = 0.1, 0.8
EARLY, LATE = 192, 0.75
"""PPI is compared after so many answers, and after this share of those that the count takes."""


@dataclass(frozen=True)
class Concept:
    """The truth and a model. Without an `expectation`, the model's chances are never corrected."""

    truth: Bools
    scores: Floats
    chances: Floats
    expectation: Expectation | None
    slips: float = 0

    def photos(self, rows):
        return replace(
            self, truth=self.truth[rows], scores=self.scores[rows], chances=self.chances[rows]
        )

    def chances_after(self, states):
        if self.expectation is None or (states == NOT_JUDGED).all():
            return self.chances
        return Curve.fit(self.scores, states, None, self.expectation).chances(self.scores)


def blind(concept, rng):
    return replace(concept, truth=rng.permutation(concept.truth))


def overconfident(concept, _):
    return replace(concept, chances=expit(4 * logit(concept.chances)), expectation=None)


def missing_a_kind(concept, rng):
    """A third of the true photos change places with those that score lowest."""
    true = rng.permutation(np.flatnonzero(concept.truth))[: concept.truth.sum() // 3]
    truth = concept.truth.copy()
    truth[true], truth[np.argsort(concept.scores)[: len(true)]] = False, True
    return replace(concept, truth=truth)


def rare(concept, rng):
    """At most five true photos stay."""
    dropped = rng.permutation(np.flatnonzero(concept.truth))[rng.integers(6) :]
    return concept.photos(np.setdiff1d(np.arange(len(concept.truth)), dropped))


def in_bursts(concept, rng):
    """Some photos come up to 30 times, and in half of a burst's shots the subject has gone."""
    shots = np.where(rng.random(len(concept.truth)) < 0.03, rng.integers(2, 30), 1)
    bursts = concept.photos(np.repeat(np.arange(len(shots)), shots))
    has_gone = (np.repeat(shots, shots) > 1) & (rng.random(shots.sum()) < 0.5)
    return replace(bursts, truth=bursts.truth & ~has_gone)


def large(concept, rng):
    """The field's photos, drawn with replacement."""
    return concept.photos(rng.integers(len(concept.truth), size=20_000))


CASES = {
    "as it is": lambda concept, _: concept,
    "blind": blind,
    "overconfident": overconfident,
    "missing a kind": missing_a_kind,
    "rare": rare,
    "bursts": in_bursts,
    "slips on 1%": lambda concept, _: replace(concept, slips=0.01),
    "20,000 photos": large,
}


def tally_of(states, chances, stages):
    everything = np.ones(len(states), dtype=bool)
    known = Known(states.copy(), states != NOT_JUDGED)
    return Tally(np.array([~everything, everything]), [known], [chances], everything, stages)


def until_narrow(concept, rng):
    """Return the count after each page, up to the first that is narrow enough."""
    states, stages = np.full(len(concept.truth), NOT_JUDGED, dtype=np.int8), []
    while True:
        chances = concept.chances_after(states)
        stages.append(stage := tally_of(states, chances, stages).next_stage(rng))
        first, second = concept.truth ^ (rng.random((2, len(states))) < concept.slips)
        states[stage.photos] = first[stage.photos]
        is_drawn = np.isin(np.arange(len(states)), stage.photos)
        again = tally_of(states, chances, stages).to_ask_again(0, is_drawn)
        states[again] = second[again]
        tally = tally_of(states, chances, stages)
        course = np.array(tally.course).T.round().astype(int)
        counts = [*map(Count._make, course[PAGE_SIZE - 1 : -1 : PAGE_SIZE]), tally.total]
        for pages, count in enumerate(counts, 1):
            if count.is_within(WITHIN):
                return counts[:pages]


def by_uniform_sample(concept, rng):
    flat = np.full(len(concept.truth), max(concept.truth.mean(), 1e-3))
    return until_narrow(replace(concept, chances=flat, expectation=None), rng)


def by_ppi(concept, answers, rng):
    from ppi_py import ppi_mean_ci

    sampled, others = np.split(rng.permutation(len(concept.truth)), [answers])
    chances = concept.chances.astype(float)
    ends = ppi_mean_ci(concept.truth[sampled] * 1.0, chances[sampled], chances[others], alpha=0.05)
    return np.clip(np.ravel(ends), 0, 1) * len(chances)


def trial(concept, rng, *, with_ppi=False):
    truth, counts = concept.truth.sum(), until_narrow(concept, rng)
    unasked = np.full(len(concept.truth), NOT_JUDGED, dtype=np.int8)
    foretold = tally_of(unasked, concept.chances, []).narrowing(Timings()).needed(WITHIN)
    row = {
        "held throughout": all(count.low <= truth <= count.high for count in counts),
        "answers": counts[-1].answers,
        "of uniform": counts[-1].answers / by_uniform_sample(concept, rng)[-1].answers,
        "of foretold": counts[-1].answers / foretold[0] if foretold else np.nan,
        "AP": average_precision(concept.truth, concept.scores),
    }
    moments = {"early": min(EARLY, counts[-1].answers), "late": LATE * counts[-1].answers}
    for moment, answers in moments.items() if with_ppi else ():
        ours = max(counts, key=lambda count: count.answers * (count.answers <= answers))
        low, high = by_ppi(concept, min(ours.answers, len(concept.truth) - 2), rng)
        row[f"held by PPI, {moment}"] = low <= truth <= high
        row |= {f"width, {moment}": ours.high - ours.low, f"PPI's width, {moment}": high - low}
    return row


def summarise(rows):
    trials = pd.DataFrame(rows)
    good = trials[trials["AP"] >= GOOD_AP]
    summary = trials.filter(like="held").mean().to_dict()
    summary |= trials.filter(regex="answers|^of |width").median().to_dict()
    summary["of uniform, 95th percentile"] = trials["of uniform"].quantile(0.95)
    return summary | {f"of uniform, AP {GOOD_AP}": good["of uniform"].median()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500, help="for each case")
    parser.add_argument("--cases", nargs="+", default=[""], help="those with this in their name")
    parser.add_argument("--ppi", action="store_true")
    options = parser.parse_args()
    fields = [[Concept(*own) for own in zip(*rankings(name)[:4], strict=True)] for name in FIELDS]
    table = {}
    for number, (name, change) in enumerate(CASES.items()):
        if any(word in name for word in options.cases):
            rng, rows = np.random.default_rng(number), []
            for repeat in range(options.trials):
                concepts = fields[repeat % len(fields)]
                concept = change(concepts[rng.integers(len(concepts))], rng)
                rows.append(trial(concept, rng, with_ppi=options.ppi))
            table[name] = summarise(rows)
    print(pd.DataFrame(table).round(3).to_string())


if __name__ == "__main__":
    main()
