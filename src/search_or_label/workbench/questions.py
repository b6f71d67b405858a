"""Between a policy's tasks, which hold numbers, and the store's questions, which hold names."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.asking.tasks import BrowseTask, TagTask, Task
from search_or_label.errors import BadRequestError
from search_or_label.labels.labels import Labels
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.labels.records import Effort, Judgement, Purpose, Question, StandingAnswer
from search_or_label.library.regions import NO_PHOTO
from search_or_label.settings.concepts import BACKGROUND, name_key
from search_or_label.study.collection import Collection
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.desk import Draft

LONGEST_KEYWORD = 100


class Assignment(NamedTuple):
    """A task, and why it is asked."""

    task: Task
    purpose: Purpose

    @property
    def concept(self) -> int | None:
        return self.task.concept if isinstance(self.task, BrowseTask) else None

    @property
    def asked_before(self) -> str | None:
        return self.task.asked_before if isinstance(self.task, BrowseTask) else None


def pose(assignment: Assignment, annotator: str, method: str, snapshot: Snapshot) -> Question:
    """Word a task, with what is known of it filled in."""
    (task, purpose), library, labels = assignment, snapshot.library, snapshot.labels
    head = (secrets.token_hex(8), annotator, purpose, method)
    if isinstance(task, TagTask):
        names, photo = [concept.name for concept in snapshot.concepts], task.image
        present = [names[concept] for concept in task.known]
        unsure = [
            name
            for name, settled in zip(names, labels, strict=True)
            if settled.answered[photo] and settled.states[photo] == NOT_JUDGED
        ]
        return Question(*head, "tag", names, [library.photo(photo)], present, unsure)
    photos = list(map(library.photo, task.images))
    question = Question(*head, "browse", [snapshot.concepts[task.concept].name], photos)
    if purpose != "review":
        return question
    images = library.images[list(task.images)]
    states = labels[task.concept].states[list(task.images)]
    present, unsure = (images[states == state].tolist() for state in (PRESENT, NOT_JUDGED))
    return replace(question, present=present, unsure=unsure)


def task_of(question: Question, collection: Collection) -> Task | None:
    """Return a question's task, unless its photos or concepts have been renamed or removed."""
    finder = collection.library.finder
    numbers = {concept.name: number for number, concept in enumerate(collection.concepts)}
    photos = tuple(finder.places.get(photo.image, NO_PHOTO) for photo in question.photos)
    is_intact = numbers.keys() >= set(question.concepts) and all(
        place != NO_PHOTO and place == finder.find(*photo)
        for place, photo in zip(photos, question.photos, strict=True)
    )
    if not is_intact:
        return None
    if question.mode == "browse":
        return BrowseTask(numbers[question.concepts[0]], photos)
    if len(question.concepts) < len(numbers):
        return None
    return TagTask(photos[0], tuple(numbers[name] for name in question.present))


def is_answered(task: Task, labels: Labels) -> bool:
    if isinstance(task, BrowseTask):
        return bool(labels[task.concept].answered[list(task.images)].all())
    return all(settled.answered[task.image] for settled in labels)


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
    marks: dict[int, list[str]] = {PRESENT: [], NOT_JUDGED: []}
    for image, name, state in answer.marked:
        marks[state].append(image if question.mode == "browse" else name)
    return Draft(
        annotator=question.annotator,
        present=marks[PRESENT],
        unsure=marks[NOT_JUDGED],
        seconds=0,
        version=answer.version,
    )


def without_stale(
    review: Question, judgements: Sequence[Judgement], snapshot: Snapshot
) -> list[Judgement]:
    """What a reviewer has left as it was must not undo what has changed since they saw it."""
    concept = snapshot.collection.placer.concept_number(review.concepts[0])
    if concept == NO_CONCEPT:
        return list(judgements)
    shown = dict.fromkeys(review.present, PRESENT) | dict.fromkeys(review.unsure, NOT_JUDGED)
    states, kept = snapshot.labels[concept].states, []
    for judgement in judgements:
        photo = snapshot.library.finder.find(*judgement.photo)
        was_changed = judgement.state != shown.get(judgement.photo.image, ABSENT)
        if was_changed or photo == NO_PHOTO or judgement.state == states[photo]:
            kept.append(judgement)
    return kept


def with_parents(judgements: Sequence[Judgement], collection: Collection) -> list[Judgement]:
    """Whoever types "dog" has not denied "animal" by leaving it out."""
    numbers = [collection.placer.concept_number(judgement.concept) for judgement in judgements]
    states = np.full(len(collection.concepts), ABSENT)
    for number, judgement in zip(numbers, judgements, strict=True):
        if number != NO_CONCEPT:
            states[number] = judgement.state
    ancestors = collection.relations.ancestors(len(collection.concepts))
    for state in (PRESENT, NOT_JUDGED):
        states[ancestors[states == state].any(axis=0) & (states != PRESENT)] = state
    return [
        judgement if number == NO_CONCEPT else judgement._replace(state=int(states[number]))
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
