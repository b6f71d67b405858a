"""The time that labelling took, against what the time models expected."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from search_or_label.arrays import PRESENT, Floats
from search_or_label.effort.complete.outcome import recalls_at
from search_or_label.effort.pace import (
    by_annotator,
    fit_pace,
    forecast_seconds,
    regular,
    work_of,
)
from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings
from search_or_label.files import read_json
from search_or_label.report.labelling_figures import COLOURS, recall_against_time, time_fits
from search_or_label.report.page import Section, render_section
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.time_spent import read_timed_tasks
from search_or_label.study.concepts import name_key
from search_or_label.study.labelling_layout import TIMED_TASKS
from search_or_label.study.plan import Summary
from search_or_label.study.store_records import TimedTask

_MOMENTS = 200


def section(study: Summary) -> Section | None:
    tasks = read_timed_tasks()
    people = by_annotator(regular(tasks.values()))
    if not people:
        return None
    people = dict(sorted(people.items(), key=lambda person: -len(person[1])))
    paces = {annotator: fit_pace(own, Timings()) for annotator, own in people.items()}
    curves = _recall_curves(study, tasks, read_json(TIMED_TASKS)["finds"])
    return render_section(
        "labelling",
        "The labelling so far",
        hours=sum(task.seconds for task in tasks.values()) / SECONDS_PER_HOUR,
        tasks=len(tasks),
        irregular=len(tasks) - sum(map(len, people.values())),
        rows=_comparison(people).reset_index().to_dict("records"),
        paces=paces,
        modes={annotator: {task.mode for task in own} for annotator, own in people.items()},
        paper=Timings(),
        fits=time_fits(people, paces),
        most_drawn=len(COLOURS),
        recall=recall_against_time(curves) if curves else None,
    )


def _comparison(people: dict[str, list[TimedTask]]) -> pd.DataFrame:
    """Table 1 of Yan et al.: the counts of actions, and their hours by annotator and method."""
    rows = [
        {
            "annotator": annotator,
            "method": task.method,
            **work_of(task)._asdict(),
            "by_paper": work_of(task).seconds(Timings()) / SECONDS_PER_HOUR,
            "by_pace": expected / SECONDS_PER_HOUR,
            "true": task.seconds / SECONDS_PER_HOUR,
        }
        for annotator, own in people.items()
        for task, expected in zip(own, forecast_seconds(own, Timings()), strict=True)
    ]
    return pd.DataFrame(rows).groupby(["annotator", "method"]).sum()


def _recall_curves(
    study: Summary, tasks: dict[str, TimedTask], finds: Sequence[tuple[str, str, int]]
) -> dict[str, tuple[Floats, Floats]]:
    """Each method's hybrid recall, of the positives known today, against its own minutes."""
    catalogue = Catalogue.read()
    known = np.array([(catalogue.labels(key) == PRESENT).sum() for key in study.concept_keys])
    numbers = {key: n for n, concept in enumerate(study.concepts) for key in concept.label_keys}
    curves = {}
    for method in sorted({task.method for task in tasks.values()} - {"review"}):
        own = {task_id: task.seconds for task_id, task in tasks.items() if task.method == method}
        ended = dict(zip(own, np.cumsum(list(own.values())) / 60, strict=True))
        found = sorted(
            (ended[task], numbers[name_key(name)])
            for task, name, count in finds
            if task in own and name_key(name) in numbers
            for _ in range(count)
        )
        if found:
            found_at, concepts = map(np.array, zip(*found, strict=True))
            # A find may since have been outvoted, or its photo deleted.
            positives = np.maximum(known, np.bincount(concepts, minlength=len(known)))
            moments = np.linspace(0, max(ended.values()), _MOMENTS)
            curves[method] = moments, recalls_at(moments, found_at, concepts, positives).hybrid
    return curves
