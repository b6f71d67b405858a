"""The JSON that the routes answer with. docs/reference/routes.md describes each field."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, Ints
from search_or_label.asking.tasks import TagTask
from search_or_label.cache import digest
from search_or_label.formats.captures import EPOCH
from search_or_label.formats.media import CLIP_SUFFIXES
from search_or_label.labels.pace import fit_pace
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.labels.timing import Timings
from search_or_label.library.boxes import Box
from search_or_label.library.groups import stack_members
from search_or_label.library.library import Library
from search_or_label.models.pointing import crop_around
from search_or_label.quality.decisions import ConceptTags
from search_or_label.quality.overview import Totals
from search_or_label.settings.concepts import keyword_paths
from search_or_label.study.counting import COLUMNS, Counting
from search_or_label.study.places import crops_of, places_of
from search_or_label.study.results import are_made_from
from search_or_label.study.search import Found
from search_or_label.study.selection import fields_of
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.goal import Ending, Goal
from search_or_label.workbench.goal_audit import AuditGoal
from search_or_label.workbench.goal_complete import CompleteGoal
from search_or_label.workbench.goal_count import CountGoal
from search_or_label.workbench.hints import suggestions
from search_or_label.workbench.leases import Lease

Json = dict[str, Any]

_MOST_FOLDERS = 2000
_POINTS_OF_A_COURSE = 60


def task_reply(lease: Lease | Ending, bench: Workbench) -> Json:
    if isinstance(lease, str):
        snapshot, goal = bench.snapshot(), bench.dispatcher.goal
        is_of_a_sample = lease in ("proved", "out_of_reach", "counted")
        ending = {
            "reason": lease,
            "detail": goal.report(snapshot) if is_of_a_sample else None,
            "offer": _offer_reply(goal, snapshot) if lease == "proved" else None,
        }
        return {"id": None, "mode": "done", "concept": None, "images": [], **ending}
    question, task = lease.question, lease.assignment.task
    page, draft = bench.dispatcher.show(question), bench.desk.draft(question.id)
    marks = page.opening(draft)
    seconds, boxes = 0.0, page.boxes
    if draft and draft.version == page.version:
        seconds, boxes = draft.seconds, draft.boxes
    return {
        "id": question.id,
        "mode": question.mode,
        "concept": page.today(question.concepts[0]) if question.mode == "browse" else None,
        "images": [photo.image for photo in question.photos],
        "stacks": page.stacks,
        "purpose": question.purpose,
        **dict(page.listed(page.known)),
        "suggestions": suggestions(bench.snapshot(), task.image)
        if isinstance(task, TagTask)
        else [],
        "notes": lease.notes,
        "crops": _boxes_reply(question.crops),
        "boxes": _boxes_reply(boxes),
        "version": page.version,
        "draft": None if marks is None else {**dict(page.listed(marks)), "seconds": seconds},
    }


def study_reply(bench: Workbench, start: str) -> Json:
    snapshot, (config, concepts) = bench.snapshot_if_any(), bench.settings()
    audit, goal = snapshot and _audit_reply(bench, snapshot), bench.dispatcher.goal
    return {
        "id": bench.id,
        "name": bench.layout.name,
        "start": start,
        "generation": bench.dispatcher.generation,
        "ready": snapshot is not None,
        "goal": goal.name,
        "promise": audit and audit["promise"],
        "counting": {"query": goal.query, "within": goal.within}
        if isinstance(goal, CountGoal)
        else None,
        "photos": int(snapshot.library.described.sum()) if snapshot else 0,
        "photos_to_come": snapshot.collection.to_come if snapshot else 0,
        "reads_text": bool(snapshot and snapshot.collection.search.text_space),
        "has_tiles": bool(snapshot and snapshot.collection.tilings),
        "clip_suffixes": CLIP_SUFFIXES,
        "idle_seconds": config.labelling.idle_seconds,
        "abandon_minutes": config.labelling.abandon_minutes,
        "concepts": [
            {
                "name": concept.name,
                "description": concept.description,
                "looks_for": concept.spoken_name,
                "former_names": concept.former_names,
                "aliases": [*concept.synonyms, *concept.tags, *concept.former_names],
                "path": path,
            }
            for concept, path in zip(concepts, keyword_paths(concepts), strict=True)
        ],
        "other_keywords": _other_keywords(snapshot) if snapshot else [],
    }


def run_reply(bench: Workbench) -> Json:
    # Read first, so that a run is never said to have ended before its results are served.
    run, is_running = bench.run, bench.run.is_running
    snapshot, reading = bench.snapshot_if_any(), bench.folder.reading
    pending = list(reading.pending) if reading else []
    is_current = snapshot is None or are_made_from(bench.layout, snapshot.digest)
    state = [snapshot.collection.digest, snapshot.record.version] if snapshot else bench.settings()
    return {
        "running": is_running,
        "line": run.line,
        "share_done": run.share_done,
        "failure": run.failure or bench.folder.trouble,
        "warnings": run.warnings,
        "behind": bool(pending) or not is_current,
        "pending": pending,
        "generation": bench.dispatcher.generation,
        "revision": digest([state, len(bench.store.actions), bench.dispatcher.generation]),
    }


def progress_reply(bench: Workbench, annotator: str) -> Json:
    snapshot, goal = bench.snapshot(), bench.dispatcher.goal
    labels, standing = snapshot.labels, goal.standing(snapshot)
    tasks = [task for task in snapshot.record.tasks.values() if task.annotator == annotator]
    accuracy = {concept: _finite(asdict(ap)) for concept, ap in standing.accuracy.items()}
    # A tagged photo changes every concept's model, which is too much to wait for after each.
    qualities = None if isinstance(goal, CompleteGoal) else snapshot.tags.rows
    count = isinstance(goal, CountGoal) and count_reply(goal.counting(snapshot), goal.within)
    return {
        "count": count or None,
        "share_done": standing.share_done,
        "seconds_spent": snapshot.record.seconds_spent(goal.purposes),
        "seconds_left": standing.seconds_left,
        "seconds_saved": standing.seconds_saved,
        "photos_finished": int(labels.finished.sum()),
        "people": bench.dispatcher.people(),
        "own_seconds": sum(task.seconds for task in tasks),
        "own_timings": asdict(fit_pace(tasks, Timings(**dict(snapshot.config.timings)))),
        "can_undo": bool(bench.store.actions.to_undo(annotator, 1)),
        "concepts": [
            {
                "name": concept.name,
                "answered": labels[number].seen,
                "found": labels[number].found,
                "ap": accuracy.get(number),
                "quality": qualities and _finite(qualities[number]),
            }
            for number, concept in enumerate(snapshot.concepts)
        ],
    }


def quality_reply(bench: Workbench, name: str | None = None) -> Json:
    snapshot = bench.snapshot()
    tags = snapshot.tags
    if name is not None:
        row = tags.rows[snapshot.collection.concept_named(name)]
        return {"concepts": [_finite(row)], "overview": None}
    if not snapshot.concepts:
        return {"concepts": [], "overview": None}
    overview, status = tags.overview, tags.status
    promise = status.open_promise or status.proved_promise
    return {
        "concepts": list(map(_finite, tags.rows)),
        "overview": {
            **_totals_reply(overview.all),
            "checked": _totals_reply(overview.checked),
            "guessed": overview.unchecked,
            "caveat": overview.caveat,
            "next_step": overview.advice.kind,
            "advice": overview.advice.text,
            "promise": promise and promise.given,
            "proved": status.proved_promise and status.proved_promise.given,
            "proof": status.proof,
            "unproved": status.unproved,
            "audit": _audit_reply(bench, snapshot),
        },
    }


def count_reply(counting: Counting, within: float) -> Json:
    course, needed = counting.tally.course, counting.needed(within)
    steps = np.unique(np.linspace(0, len(course.answers) - 1, _POINTS_OF_A_COURSE).astype(int))
    points = np.array(course).T[steps].round() if len(course.answers) else np.zeros((0, 4))
    (total,) = counting.table().astype(object).to_dict("records")
    return {
        **_finite({str(name): value for name, value in total.items() if name != "group"}),
        "query": counting.query,
        "checked": counting.is_checked,
        "finding": counting.finding,
        "outlook": counting.outlook(within),
        "can_ask": bool(counting.tally.is_open.any()),
        "answers_left": needed and needed[0],
        "seconds_left": needed and needed[1],
        "course": [dict(zip(COLUMNS[1:], row, strict=True)) for row in points.astype(int).tolist()],
    }


def tags_reply(tags: ConceptTags, library: Library, photos: Ints) -> Json:
    sources = np.select([tags.by_person[photos], tags.tagged[photos]], ["person", "model"], "")
    states = tags.labels.decided[photos].tolist()
    return {
        "images": library.images[photos].tolist(),
        "scores": [_number(score) for score in tags.scores[photos].tolist()],
        "sources": [source or None for source in sources.tolist()],
        "labels": [None if state == NOT_JUDGED else state for state in states],
        "said": tags.labels.said(photos),
        "denied_in_part": np.isin(photos, tags.labels.denied_in_part).tolist(),
    }


def stacks_reply(library: Library, entries: Ints, among: Ints) -> dict[str, list[str]]:
    members = stack_members(entries, among, library.finder.stacks)
    return {library.images[e]: library.images[photos].tolist() for e, photos in members.items()}


def filters_reply(snapshot: Snapshot) -> Json:
    """Of the photos that the page shows. Of too many folders, the deepest are left out."""
    library, fields = snapshot.library, fields_of(snapshot)
    folders = fields.folder_counts(library.described)
    listed = sorted(folders, key=lambda name: (name.count("/"), -folders[name]))[:_MOST_FOLDERS]
    cameras: dict[Hashable, int] = {}
    days: list[str | None] = [None, None]
    if library.metadata is not None:
        metadata = fields.metadata[library.described]
        cameras = metadata["camera"].value_counts().to_dict()
        if len(taken := metadata["taken"].dropna()):
            days = [str((EPOCH + timedelta(seconds=s)).date()) for s in (taken.min(), taken.max())]
    listed.sort(key=lambda name: name.split("/"))
    return {
        "folders": [{"name": name, "count": folders[name]} for name in listed],
        "cameras": [{"name": name, "count": n} for name, n in cameras.items() if name and n],
        "first_date": days[0],
        "last_date": days[1],
    }


def region_reply(snapshot: Snapshot, concept: int, photo: int) -> Json:
    (place,) = places_of(snapshot, concept, photos := np.array([photo]))
    crop = crops_of(snapshot, concept, photos).get(photo)
    boxed = snapshot.labels[concept].boxes
    denied = boxed.boxes[(boxed.rows == photo) & ~boxed.present]
    if len(denied) and not snapshot.tags[concept].tagged[photo]:
        # A grid shows that no beside the picture, so the picture must be what it was about.
        crop = Box.of(denied[-1])
    return Box.of(place)._asdict() | {"crop": crop and crop._asdict()}


def search_reply(found: Found, *, with_boxes: bool) -> Json:
    table, pointer = found.table, found.pointer
    reply: Json = {"images": table["image"].tolist(), "scores": table["score"].tolist()}
    if "time" in table:
        reply["times"] = list(map(_number, table["time"]))
    if with_boxes and pointer:
        boxes = list(map(Box.of, pointer.boxes(found.frames)))
        crops = map(crop_around, boxes)
        reply["boxes"] = [box._asdict() for box in boxes]
        reply["crops"] = [c._asdict() if c.is_small and pointer.is_small else None for c in crops]
    return reply


def photo_reply(snapshot: Snapshot, photo: int) -> Json:
    fields = {"score": "scores", "source": "sources", "label": "labels", "said": "said"}
    fields["denied_in_part"] = "denied_in_part"
    rows, dormant = [], snapshot.tags.dormant
    untouched = dormant.difference(snapshot.labels.with_answers)
    for number, tags in enumerate(snapshot.tags):
        row: Json = dict.fromkeys(fields) | {"said": {}, "denied_in_part": False}
        if number not in untouched:
            reply = tags_reply(tags, snapshot.library, np.array([photo]))
            row = {field: reply[plural][0] for field, plural in fields.items()}
        chance = {} if number in dormant else {"chance": float(tags.belief.chance[photo])}
        rows.append({"concept": snapshot.concepts[number].name, **chance, **row})
    return {"concepts": sorted(rows, key=lambda row: (not row["source"], -row.get("chance", -1)))}


def _boxes_reply(boxes: Mapping[str, Box]) -> Json:
    return {image: box._asdict() for image, box in boxes.items()}


def _totals_reply(totals: Totals) -> Json:
    precision, recall = (_finite(asdict(figure)) for figure in (totals.precision, totals.recall))
    return {"tags": totals.tags, "precision": precision, "recall": recall}


def _audit_reply(bench: Workbench, snapshot: Snapshot) -> Json | None:
    """Of the audit that the tasks belong to, if they do."""
    goal = bench.dispatcher.goal
    if not isinstance(goal, AuditGoal):
        return None
    audit = goal.placed(snapshot).audit
    return {
        "promise": audit.promise.given,
        "outcome": audit.outcome,
        "offer": _offer_reply(goal, snapshot),
        "report": goal.report(snapshot),
    }


def _offer_reply(goal: Goal, snapshot: Snapshot) -> Json | None:
    if not isinstance(goal, AuditGoal):
        return None
    audit = goal.placed(snapshot).audit
    return audit.offer._asdict() if audit.outcome == "proved" and audit.offer.tags else None


def _other_keywords(snapshot: Snapshot) -> list[str]:
    """The names that people have typed, and the study does not list."""
    answers = snapshot.answers
    is_other = (answers["concept"] == NO_CONCEPT) & (answers["state"] != ABSENT)
    return answers["name"][is_other].unique().tolist()


def _number(value: Any) -> Any:
    """JSON has no NaN."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _finite(fields: Mapping[str, Any]) -> Json:
    return {name: _number(value) for name, value in fields.items()}
