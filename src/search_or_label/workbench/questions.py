"""Between a policy's tasks, which hold numbers, and the store's questions, which hold names."""

import secrets
from dataclasses import replace
from typing import NamedTuple

from search_or_label.arrays import NOT_JUDGED, PRESENT
from search_or_label.asking.tasks import BrowseTask, TagTask, Task
from search_or_label.labels.labels import Labels
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.labels.records import Purpose, Question
from search_or_label.library.frames import NO_PHOTO
from search_or_label.study.collection import Collection
from search_or_label.study.snapshot import Snapshot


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
    crops = {
        library.images[photo]: task.crops[photo] for photo in task.images if photo in task.crops
    }
    question = Question(
        *head, "browse", [snapshot.concepts[task.concept].name], photos, crops=crops
    )
    if purpose != "review":
        return question
    images = library.images[list(task.images)]
    states = labels[task.concept].states[list(task.images)]
    present, unsure = (images[states == state].tolist() for state in (PRESENT, NOT_JUDGED))
    return replace(question, present=present, unsure=unsure)


def task_of(question: Question, collection: Collection) -> Task | None:
    """Return a question's task, unless its photos have been renamed, or its concept is gone."""
    finder, number = collection.library.finder, collection.placer.concept_number
    photos = tuple(finder.places.get(photo.image, NO_PHOTO) for photo in question.photos)
    is_intact = all(
        place != NO_PHOTO and place == finder.find(*photo)
        for place, photo in zip(photos, question.photos, strict=True)
    )
    if not (is_intact and collection.concepts):
        return None
    if question.mode == "tag":
        return TagTask(photos[0], tuple(sorted(set(map(number, question.present)) - {NO_CONCEPT})))
    concept = number(question.concepts[0])
    return None if concept == NO_CONCEPT else BrowseTask(concept, photos)


def is_complete(question: Question, collection: Collection) -> bool:
    """Whether it asks all that its task would now. Tagging leaves out a concept that is newer."""
    asked = set(map(collection.placer.concept_number, question.concepts))
    return question.mode != "tag" or asked >= set(range(len(collection.concepts)))


def is_answered(task: Task, labels: Labels) -> bool:
    if isinstance(task, BrowseTask):
        return bool(labels[task.concept].answered[list(task.images)].all())
    return all(settled.answered[task.image] for settled in labels)
