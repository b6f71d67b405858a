"""The JSON that the routes answer with. docs/routes.md describes each field."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from search_or_label.arrays import NOT_JUDGED, Ints
from search_or_label.asking.tasks import TagTask
from search_or_label.formats.media import CLIP_SUFFIXES
from search_or_label.labels.answers import Answers
from search_or_label.quality.overview import Overview, Prospects
from search_or_label.settings.concepts import name_key
from search_or_label.workbench.bench import Session, Workbench
from search_or_label.workbench.finds import Found
from search_or_label.workbench.goal import Ending
from search_or_label.workbench.leases import Lease
from search_or_label.workbench.questions import as_draft

Json = dict[str, Any]


def task_reply(lease: Lease | Ending, session: Session) -> Json:
    if isinstance(lease, str):
        return {"id": None, "mode": "done", "concept": None, "images": [], "reason": lease}
    question, task, dispatcher = lease.question, lease.assignment.task, session.dispatcher
    standing = dispatcher.store.standing_answer(question.id)
    version, draft = standing.version if standing else 0, dispatcher.desk.draft(question.id)
    if not draft or draft.version != version:
        draft = standing and as_draft(question, standing)
    return {
        "id": question.id,
        "mode": question.mode,
        "concept": question.concepts[0] if question.mode == "browse" else None,
        "images": [photo.image for photo in question.photos],
        "purpose": question.purpose,
        "present": question.present,
        "unsure": question.unsure,
        "suggestions": session.hints.suggestions(task.image) if isinstance(task, TagTask) else [],
        "notes": lease.notes,
        "version": version,
        "draft": draft and draft.model_dump(include={"present", "unsure", "seconds"}),
    }


def study_reply(bench: Workbench, session: Session | None, start: str) -> Json:
    config, promise = bench.config, bench.aim.promise
    listed = {key for concept in bench.concepts for key in concept.label_keys}
    return {
        "name": bench.layout.name,
        "start": start,
        "generation": bench.generation,
        "ready": session is not None,
        "goal": session.goal.name if session else "model",
        "promise": promise and promise._asdict(),
        "photos": len(session.collection.photos) if session else 0,
        "photos_to_come": _photos_to_come(session),
        "reads_text": bool(session and session.collection.run.search.text_space),
        "clip_suffixes": CLIP_SUFFIXES,
        "idle_seconds": config.labelling.idle_seconds,
        "abandon_minutes": config.labelling.abandon_minutes,
        "concepts": [
            {
                "name": concept.name,
                "description": concept.description,
                "aliases": [*concept.tags, *concept.former_names],
            }
            for concept in bench.concepts
        ],
        "other_keywords": [name for name in bench.store.keywords() if name_key(name) not in listed],
    }


def _photos_to_come(session: Session | None) -> int:
    run = session and session.collection.run
    return max(0, run.study.photos - len(run.photos)) if run and run.early_shards else 0


def run_reply(bench: Workbench, session: Session | None) -> Json:
    run, is_behind = bench.run, False
    if session:
        collection = session.collection
        is_trained = map(collection.run.has_trained, collection.concepts)
        is_behind = bool(session.dispatcher.live.changed) or not all(is_trained)
    return {
        "running": run.is_running,
        "line": run.line,
        "share_done": run.share_done,
        "failure": run.failure or bench.trouble,
        "warnings": [*run.warnings, *bench.warnings],
        "behind": is_behind,
        "generation": bench.generation,
    }


def progress_reply(session: Session, annotator: str) -> Json:
    dispatcher = session.dispatcher
    live, timesheet = dispatcher.live, dispatcher.timesheet
    standing = dispatcher.goal.standing(timesheet.spent)
    accuracy = {concept: _finite(asdict(own)) for concept, own in standing.accuracy.items()}
    return {
        "share_done": standing.share_done,
        "seconds_spent": timesheet.spent.seconds,
        "seconds_left": standing.seconds_left,
        "seconds_saved": standing.seconds_saved,
        "photos_finished": int(live.finished.sum()),
        "people": dispatcher.people(),
        "own_seconds": timesheet.seconds_of(annotator),
        "own_timings": asdict(timesheet.pace_of(annotator)),
        "can_undo": timesheet.has_answered(annotator),
        "concepts": [
            {
                "name": concept.name,
                "answered": int(live.seen[number]),
                "found": int(live.found[number]),
                "ap": accuracy.get(number),
                "quality": (row := session.finds.quality(number, waits=False)) and _finite(row),
            }
            for number, concept in enumerate(dispatcher.collection.concepts)
        ],
    }


def quality_reply(session: Session, concept: int | None = None) -> Json:
    collection, dispatcher = session.collection, session.dispatcher
    numbers = range(len(collection.concepts)) if concept is None else [concept]
    rows = [session.finds.quality(number) or {} for number in numbers]
    if not rows or concept is not None:
        return {"concepts": list(map(_finite, rows)), "overview": None}
    prospects = Prospects(has_budget=dispatcher.seconds_left > 0)
    if (assessed := collection.run.assessed) and not dispatcher.live.changed:
        prospects = assessed.prospects
    overview = Overview.of(pd.DataFrame(rows), prospects)
    promise = prospects.open_promise or prospects.proved_promise
    return {
        "concepts": [_finite(row) for row in rows],
        "overview": {
            "tags": overview.tags,
            "precision": _finite(asdict(overview.precision)),
            "recall": _finite(asdict(overview.recall)),
            "guessed": overview.guessed,
            "next_step": overview.advice.kind,
            "advice": overview.advice.text,
            "promise": promise and promise._asdict(),
        },
    }


def tags_reply(session: Session, found: Found, photos: Ints, total: int) -> Json:
    sources = np.select([found.by_person, found.decision.tagged], ["person", "model"], "")[photos]
    return {
        "images": [session.collection.photos[photo].image for photo in photos],
        "scores": [_number(score) for score in found.scores[photos].tolist()],
        "sources": [source or None for source in sources.tolist()],
        "labels": [
            None if own == NOT_JUDGED else own for own in found.settled.labels[photos].tolist()
        ],
        "said": _said(found.settled.answers.among(photos)),
        "total": total,
    }


def photo_reply(session: Session, photo: int) -> Json:
    rows = []
    for number, concept in enumerate(session.collection.concepts):
        found = session.finds.of(number)
        own = tags_reply(session, found, np.array([photo]), 1)
        fields = {"score": "scores", "source": "sources", "label": "labels", "said": "said"}
        row = {field: own[plural][0] for field, plural in fields.items()}
        rows.append({"concept": concept.name, "chance": float(found.chances[photo]), **row})
    return {"concepts": sorted(rows, key=lambda row: (not row["source"], -row["chance"]))}


def _said(answers: Answers) -> list[dict[str, bool]]:
    """For each photo, each person's latest answer."""
    said: list[dict[str, bool]] = [{} for _ in answers.corrected]
    own = answers.rows(~answers.implied)
    for photo, annotator, present in zip(own.photos, own.annotators, own.present, strict=True):
        said[photo][own.names[annotator]] = bool(present)
    return said


def _number(value: Any) -> Any:
    """JSON has no NaN."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _finite(fields: Mapping[str, Any]) -> Json:
    return {name: _number(value) for name, value in fields.items()}
