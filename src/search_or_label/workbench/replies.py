"""The JSON that the routes answer with. docs/labelling.md describes each field."""

from dataclasses import asdict
from typing import Any

from search_or_label.effort.policy import TagTask
from search_or_label.workbench.dispatcher import Dispatcher, Ending
from search_or_label.workbench.hints import Hints
from search_or_label.workbench.leases import Lease

Json = dict[str, Any]


def task_reply(lease: Lease | Ending, hints: Hints) -> Json:
    if isinstance(lease, str):
        return {"id": None, "mode": "done", "concept": None, "images": [], "reason": lease}
    question, task = lease.question, lease.assignment.task
    return {
        "id": question.id,
        "mode": question.mode,
        "concept": question.concepts[0] if question.mode == "browse" else None,
        "images": [photo.image for photo in question.photos],
        "purpose": question.purpose,
        "present": question.present,
        "unsure": question.unsure,
        "suggestions": hints.suggestions(task.image) if isinstance(task, TagTask) else [],
        "notes": lease.notes,
    }


def study_reply(dispatcher: Dispatcher, name: str) -> Json:
    collection = dispatcher.collection
    return {
        "name": name,
        "goal": dispatcher.goal.name,
        "photos": len(collection.photos),
        "idle_seconds": dispatcher.settings.idle_seconds,
        "abandon_minutes": dispatcher.settings.abandon_minutes,
        "concepts": [
            {
                "name": concept.name,
                "description": concept.description,
                "aliases": [*concept.tags, *concept.former_names],
            }
            for concept in collection.concepts
        ],
        "other_keywords": [
            name
            for name in dispatcher.store.concept_names()
            if collection.concept_number(name) is None
        ],
    }


def progress_reply(dispatcher: Dispatcher, annotator: str) -> Json:
    live, timesheet = dispatcher.live, dispatcher.timesheet
    standing = dispatcher.goal.standing(timesheet.spent)
    accuracy = {concept: asdict(estimate) for concept, estimate in standing.accuracy.items()}
    return {
        "share_done": standing.share_done,
        "seconds_spent": timesheet.spent.seconds,
        "seconds_left": standing.seconds_left,
        "seconds_saved": standing.seconds_saved,
        "photos_finished": int(live.finished.sum()),
        "people": dispatcher.people(),
        "own_seconds": timesheet.seconds_of(annotator),
        "own_timings": asdict(timesheet.pace_of(annotator)),
        "concepts": [
            {
                "name": concept.name,
                "answered": int(live.seen[number]),
                "found": int(live.found[number]),
                "ap": accuracy.get(number),
            }
            for number, concept in enumerate(dispatcher.collection.concepts)
        ],
    }
