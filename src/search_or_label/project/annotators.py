"""The tables about people's and machines' answers: annotators.csv and suspects.csv."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.stats import beta

from search_or_label.arrays import NOT_JUDGED, Floats, States
from search_or_label.labels.annotators import Rates
from search_or_label.labels.answers import Answers
from search_or_label.labels.settling import Settled
from search_or_label.quality.calibration import is_calibrated
from search_or_label.quality.review import Doubts
from search_or_label.quality.weighing import Belief

MOST_SUSPECTS = 100_000

_RATES = [f"{kind}_rate{end}" for kind in ("miss", "false") for end in ("", "_low", "_high")]
_ERRORS_IN_RANGE = 1.28


def tabulate_annotators(
    settled: Sequence[Settled],
    scores: Sequence[Floats | None],
    beliefs: Sequence[Belief],
    rates: Mapping[str, Rates],
    machines: Iterable[Mapping[str, Floats]],
) -> pd.DataFrame:
    """All but `rates` have an item for each concept. The intervals hold 80%."""
    rows = [*_people(settled, scores, rates), *_machines(beliefs, machines)]
    table = pd.DataFrame(rows, columns=["annotator", "kind", "answers", *_RATES, "basis"])
    return table.sort_values(["answers", "annotator"], ascending=[False, True]).round(4)


def tabulate_suspects(
    images: Sequence[str],
    concepts: Sequence[str],
    settled: Sequence[Settled],
    doubts: Sequence[Doubts],
) -> pd.DataFrame:
    """The settled labels, the most doubtful first."""
    listed = [own.answered & ~own.unsettled for own in doubts]
    chances = np.concatenate(
        [own.chance_wrong[rows] for own, rows in zip(doubts, listed, strict=True)]
    )
    least = np.sort(chances)[-MOST_SUSPECTS:][:1].sum()
    parts = []
    for concept, own, doubt, rows in zip(concepts, settled, doubts, listed, strict=True):
        photos = np.flatnonzero(rows & (doubt.chance_wrong >= least))
        columns = {
            "image": np.take(images, photos),
            "concept": concept,
            "present": own.labels[photos],
            "chance_wrong": doubt.chance_wrong[photos],
            "annotators": _authors(own.answers.among(photos), own.labels[photos]),
        }
        parts.append(pd.DataFrame(columns))
    table = pd.concat(parts).sort_values("chance_wrong", ascending=False, kind="stable")
    return table.head(MOST_SUSPECTS).round(8)


def _authors(answers: Answers, labels: States) -> list[str]:
    """For each photo, those who gave its label."""
    own = answers.rows((answers.present == labels[answers.photos]) & ~answers.implied)
    own, lists = own.rows(own.previous == NOT_JUDGED), np.full(len(labels), "", dtype=object)
    np.add.at(
        lists, own.photos, np.array([f"; {name}" for name in own.names], object)[own.annotators]
    )
    return [names.removeprefix("; ") or "review" for names in lists]


def _people(
    settled: Sequence[Settled], scores: Sequence[Floats | None], rates: Mapping[str, Rates]
) -> Iterable[tuple[object, ...]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for own, column in zip(settled, scores, strict=True):
        answers = own.answers.rows(~own.answers.implied)
        is_first = answers.previous == NOT_JUDGED
        tests = {
            "answers": np.ones_like(is_first),
            "overlap": answers.rows(is_first).counts()[answers.photos] > 1,
            "repeats": ~is_first,
            "review": answers.corrected[answers.photos] != NOT_JUDGED,
            "models": np.full_like(is_first, column is not None),
        }
        for test, rows in tests.items():
            for number, count in enumerate(np.bincount(answers.annotators[rows]).tolist()):
                counts[answers.names[number]] += Counter({test: count})
    for name, tested in counts.items():
        if given := tested.pop("answers", 0):
            found = rates[name]
            pairs = ((found.miss, found.miss_error), (found.false, found.false_error))
            spans = [r + side * _ERRORS_IN_RANGE * e for r, e in pairs for side in (0, -1, 1)]
            stated = np.clip(spans, 0, 1) if tested else np.full(len(spans), np.nan)
            yield name, "person", given, *stated, ", ".join(sorted(tested)) or "untested"


def _machines(
    beliefs: Sequence[Belief], machines: Iterable[Mapping[str, Floats]]
) -> Iterable[tuple[object, ...]]:
    """Errors count by their chance over all photos, as people mostly saw what it had marked."""
    given = Counter[str]()
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((2, 3)))
    for belief, answers in zip(beliefs, machines, strict=True):
        for name, said in answers.items():
            rows = ~np.isnan(said) & (said != 0.5)
            given[name] += int(rows.sum())
            if is_calibrated(belief.sampled[rows]):
                truth = np.array([belief.chance[rows], 1 - belief.chance[rows]])
                weights = [
                    [said[rows] < 0.5, said[rows] > 0.5],
                    1,
                    belief.sampled[rows] != NOT_JUDGED,
                ]
                sums[name] += np.transpose([(truth * w).sum(axis=1) for w in weights])
    for name, count in given.items():
        if name not in sums:
            yield name, "machine", count, *[np.nan] * len(_RATES), "untested"
            continue
        spans = []
        for wrong, photos, checked in sums[name]:
            rate = wrong / photos
            low, high = beta.ppf([0.1, 0.9], rate * checked + 0.5, (1 - rate) * checked + 0.5)
            spans += [rate, min(low, rate), max(high, rate)]
        yield name, "machine", count, *spans, "people's answers"
