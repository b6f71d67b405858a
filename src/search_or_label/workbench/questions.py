"""Between a policy's tasks, which hold numbers, and the store's questions, which hold names."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.asking.tasks import BrowseTask, TagTask, Task
from search_or_label.errors import BadRequestError
from search_or_label.labels.records import Effort, Judgement, Purpose, Question, StandingAnswer
from search_or_label.settings.concepts import BACKGROUND, name_key
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.desk import Draft
from search_or_label.workbench.live_labels import LiveLabels

LONGEST_KEYWORD = 100


class Assignment(NamedTuple):
    task: Task
    purpose: Purpose

    @property
    def asked_before(self) -> str | None:
        return self.task.asked_before if isinstance(self.task, BrowseTask) else None


def pose(
    assignment: Assignment, annotator: str, method: str, collection: Collection, live: LiveLabels
) -> Question:
    """Word a task, with what is known of it filled in."""
    task, purpose = assignment
    known = live.answer_to(task)
    head = (
        secrets.token_hex(8),
        annotator,
        purpose,
        "review" if purpose == "review" else method,
    )
    if isinstance(task, TagTask):
        names = [concept.name for concept in collection.concepts]
        present = [names[concept] for concept in task.known]
        unsure = [names[c] for c in known.unsure if live.answered[c, task.image]]
        photos = [collection.photos[task.image]]
        return Question(*head, "tag", names, photos, present, unsure)
    names = [collection.concepts[task.concept].name]
    photos = [collection.photos[image] for image in task.images]
    present, unsure = (
        [collection.photos[image].image for image in images if purpose == "review"]
        for images in (known.present, known.unsure)
    )
    return Question(*head, "browse", names, photos, present, unsure)


def tasks_of(question: Question, collection: Collection) -> list[Task]:
    """Return the task that a question words, or what is left of it if the study has changed."""
    photos = [n for n in map(collection.photo_number, question.photos) if n is not None]
    concepts = [n for n in map(collection.concept_number, question.concepts) if n is not None]
    if not photos:
        return []
    if question.mode == "tag" and len(set(concepts)) == len(collection.concepts):
        known = [n for n in map(collection.concept_number, question.present) if n is not None]
        return [TagTask(photos[0], tuple(known))]
    return [BrowseTask(concept, tuple(photos)) for concept in concepts]


def intact_task(question: Question, collection: Collection) -> Task | None:
    """Return a question's task, unless its photos or concepts have been renamed or removed."""
    tasks = tasks_of(question, collection)
    is_intact = (
        len(tasks) == 1
        and all(photo.image in collection.finder.places for photo in question.photos)
        and {concept.name for concept in collection.concepts}.issuperset(question.concepts)
    )
    return tasks[0] if is_intact else None


def interpret(
    question: Question, present: Sequence[str], unsure: Sequence[str], seconds: float
) -> tuple[list[Judgement], Effort]:
    """Spell out an answer: whatever the task asked about and the answer leaves out is absent."""
    states = dict.fromkeys(present, PRESENT) | dict.fromkeys(unsure, NOT_JUDGED)
    if question.mode == "tag":
        return _interpret_tags(question, states, seconds)
    if strays := set(states).difference(photo.image for photo in question.photos):
        raise BadRequestError(f"'{min(strays)[:200]}' is not one of this task's photos.")
    judgements = [
        Judgement(photo, question.concepts[0], states.get(photo.image, ABSENT))
        for photo in question.photos
    ]
    return judgements, Effort(seconds, len(states), len(judgements) - len(states))


def as_draft(question: Question, answer: StandingAnswer) -> Draft:
    """The marks that would give this answer."""
    present, unsure = (
        [
            image if question.mode == "browse" else name
            for image, name, own in answer.marked
            if own == state
        ]
        for state in (PRESENT, NOT_JUDGED)
    )
    return Draft(
        annotator=question.annotator,
        present=present,
        unsure=unsure,
        seconds=0,
        version=answer.version,
    )


def with_parents(judgements: Sequence[Judgement], collection: Collection) -> list[Judgement]:
    """Whoever types "dog" has not denied "animal" by leaving it out."""
    numbers = [collection.concept_number(judgement.concept) for judgement in judgements]
    states = np.full(len(collection.concepts), ABSENT)
    for number, judgement in zip(numbers, judgements, strict=True):
        if number is not None:
            states[number] = judgement.state
    for state in (PRESENT, NOT_JUDGED):
        states[collection.ancestors[states == state].any(axis=0) & (states != PRESENT)] = state
    return [
        judgement if number is None else judgement._replace(state=int(states[number]))
        for number, judgement in zip(numbers, judgements, strict=True)
    ]


def _interpret_tags(
    question: Question, states: dict[str, int], seconds: float
) -> tuple[list[Judgement], Effort]:
    spellings = {name_key(name): name for name in question.concepts}
    given = {}
    for keyword, state in states.items():
        if (key := name_key(keyword)) not in spellings:
            spellings[key] = _new_keyword(keyword)
        given[key] = state
    judgements = [
        Judgement(question.photos[0], name, given.get(key, ABSENT))
        for key, name in spellings.items()
    ]
    typed = set(given).difference(map(name_key, [*question.present, *question.unsure]))
    return judgements, Effort(seconds, len(typed))


def _new_keyword(keyword: str) -> str:
    keyword = " ".join(keyword.split())
    if not 0 < len(keyword) <= LONGEST_KEYWORD or name_key(keyword) == BACKGROUND:
        raise BadRequestError(
            f"A keyword has 1 to {LONGEST_KEYWORD} characters, and is not '{BACKGROUND}'."
        )
    return keyword
