"""The tables about people's and machines' answers: annotators.csv and suspects.csv."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import beta

from search_or_label.arrays import NOT_JUDGED, Floats, States
from search_or_label.labels.annotators import Rates, has_proved_itself
from search_or_label.labels.answers import Answers
from search_or_label.quality.calibration import is_calibrated
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.tags import Tags

MOST_SUSPECTS = 100_000

_RATES = [f"{kind}_rate{end}" for kind in ("miss", "false") for end in ("", "_low", "_high")]
_SUSPECTS = ["image", "concept", "present", "chance_wrong", "annotators"]
_ERRORS_IN_RANGE = 1.28
"""So many standard errors on either side make an 80% interval."""


def tabulate_annotators(tags: Tags) -> pd.DataFrame:
    """A row for each person and machine, with 80% intervals."""
    answered = [tags.without_promise(concept) for concept in tags.labels.with_answers]
    # The answers of an audit or a check are taken as certain, so they test nobody.
    auditors = Counter(tags.labels.table.query("purpose in ('audit', 'check')")["annotator"])
    rows = [*_people(answered, tags.rates, auditors), *_machines(answered)]
    table = pd.DataFrame(rows, columns=["annotator", "kind", "answers", *_RATES, "basis"])
    return table.sort_values(["answers", "annotator"], ascending=[False, True]).round(4)


def tabulate_suspects(tags: Tags, images: NDArray[Any]) -> pd.DataFrame:
    """The settled labels, the most doubtful first."""
    parts = []
    for concept in tags.labels.with_answers:
        labels, doubts = tags.labels[concept], tags.doubts(concept)
        photos = np.flatnonzero(doubts.answered & ~doubts.unsettled)
        columns = {
            "photo": photos,
            "number": concept,
            "present": labels.states[photos],
            "chance_wrong": doubts.chance_wrong[photos],
        }
        parts.append(pd.DataFrame(columns).nlargest(MOST_SUSPECTS, "chance_wrong"))
    if not parts:
        return pd.DataFrame(columns=_SUSPECTS)
    table = pd.concat(parts, ignore_index=True).nlargest(MOST_SUSPECTS, "chance_wrong")
    table = table.assign(image=images[table["photo"]], concept="", annotators="")
    for number, rows in table.groupby("number"):
        concept, photos = cast(int, number), rows["photo"].to_numpy()
        answers = tags.labels[concept].answers.among(photos)
        table.loc[rows.index, "concept"] = tags.concepts[concept].name
        table.loc[rows.index, "annotators"] = _authors(answers, rows["present"].to_numpy())
    return table[_SUSPECTS].round(8)


def _authors(answers: Answers, labels: States) -> list[str]:
    """For each photo, those who gave its label."""
    given = answers.rows((answers.present == labels[answers.photos]) & ~answers.implied)
    given, lists = given.rows(given.previous == NOT_JUDGED), np.full(len(labels), "", dtype=object)
    np.add.at(
        lists,
        given.photos,
        np.array([f"; {name}" for name in given.names], object)[given.annotators],
    )
    return [names.removeprefix("; ") or "review" for names in lists]


def _people(
    concepts: Sequence[ConceptTags], rates: Mapping[str, Rates], auditors: Counter[str]
) -> Iterable[tuple[object, ...]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for name, count in auditors.items():
        counts[name]["answers"] = count
    for tags in concepts:
        answers = tags.labels.answers.independent
        is_first = answers.previous == NOT_JUDGED
        is_telling = has_proved_itself(tags.scores, answers)
        tests = {
            "answers": np.ones_like(is_first),
            "overlap": answers.rows(is_first).counts()[answers.photos] > 1,
            "repeats": ~is_first,
            "review": answers.corrected[answers.photos] != NOT_JUDGED,
            "models": ~np.isnan(tags.scores[answers.photos]) & is_telling,
        }
        for test, rows in tests.items():
            for number, count in enumerate(np.bincount(answers.annotators[rows]).tolist()):
                counts[answers.names[number]] += Counter({test: count})
    for name, tested in counts.items():
        if given := tested.pop("answers", 0):
            found = rates.get(name, Rates())
            pairs = ((found.miss, found.miss_error), (found.false, found.false_error))
            spans = [r + side * _ERRORS_IN_RANGE * e for r, e in pairs for side in (0, -1, 1)]
            stated = np.clip(spans, 0, 1) if tested else np.full(len(spans), np.nan)
            yield name, "person", given, *stated, ", ".join(sorted(tested)) or "untested"


def _machines(concepts: Sequence[ConceptTags]) -> Iterable[tuple[object, ...]]:
    """Errors count by their chance over all photos, as people mostly saw what it had marked."""
    given = Counter[str]()
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((2, 3)))
    for tags in concepts:
        belief, sizes = tags.belief, tags.labels.stack_sizes
        for name, said in tags.labels.machines.items():
            rows = ~np.isnan(said) & (said != 0.5)
            given[name] += int(rows.sum()) if sizes is None else round(np.sum(1 / sizes[rows]))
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
