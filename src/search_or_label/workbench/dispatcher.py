"""Handing out tasks and taking in answers, for any number of people at once."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Literal, Self

from search_or_label.effort.policy import BrowseTask, TagTask
from search_or_label.effort.timing import Timings
from search_or_label.errors import StudyError
from search_or_label.quality.review import find_doubts, reviewed_by
from search_or_label.study.config.effort import LabellingSettings
from search_or_label.study.store import LabelStore
from search_or_label.study.store_records import Question, TimedTask
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.goal import Goal
from search_or_label.workbench.leases import Lease, Leases
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.machines import MachinePages
from search_or_label.workbench.planner import Planner
from search_or_label.workbench.questions import (
    Assignment,
    intact_task,
    interpret,
    pose,
    tasks_of,
    with_parents,
)
from search_or_label.workbench.timesheet import Timesheet

Ending = Literal["finished", "budget_spent", "no_longer_pays", "others_at_work", "reviewed"]
"""Why there is no task."""


class UnknownError(StudyError):
    """No task, photo or concept goes by that name."""


class Dispatcher:
    """Safe to call from many threads, inside its `with` block."""

    def __init__(
        self,
        collection: Collection,
        store: LabelStore,
        live: LiveLabels,
        goal: Goal,
        settings: LabellingSettings,
        timings: Timings,
    ) -> None:
        self.collection, self.store, self.live = collection, store, live
        self.goal, self.settings = goal, settings
        self.timesheet = Timesheet(store.timed_tasks(), goal.purposes, timings)
        self._leases = Leases(60 * settings.abandon_minutes)
        self._planner = Planner(goal)
        self.machines = MachinePages(collection, store, live, settings.page_size)
        self._learnt: set[str] = set()
        self._lock = threading.Lock()
        # Taken before `_lock`. It is held while waiting for the planner, which `_lock` never is.
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._restore_leases()
        goal.retime(self.timesheet.pace_of_team(self._leases.people))

    def __enter__(self) -> Self:
        self._planner.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._planner.__exit__()

    def next_task(
        self, annotator: str, *, after: str | None = None, review: str | None = None
    ) -> Lease | Ending:
        """Return the person's current task, which stays the same until it is answered.

        With `after`, return the one that follows that task. With `review`, return labels of that
        concept to check, instead of work on the goal.
        """
        concept = None if review is None else self.concept_number(review)
        with self._turns[annotator]:
            for lease in self.attend(annotator):
                if _reviewed_concept(lease) == concept and lease.question.id != after:
                    return lease
            if concept is not None:
                return self._next_review(annotator, concept)
            while not self.goal.is_out_of_time(self.timesheet.spent):
                self._planner.wait()
                with self._lock:
                    taken = self._planner.take(annotator)
                    if taken and (assignment := self._without_implied(taken)):
                        return self._lend(annotator, assignment)
                    if self._planner.exhausted:
                        return self._ending()
            return "budget_spent"

    def attend(self, annotator: str) -> list[Lease]:
        """Note that a person is there, free the tasks of those who are not, and return theirs."""
        with self._lock:
            held = list(self._leases.of(annotator))
            for lease in reversed(self._leases.expire()):
                if lease.question.purpose in self.goal.purposes:
                    self._planner.put_back(lease.assignment)
            self._planner.people = len(self._leases.people)
        return held

    def submit(
        self, task_id: str, present: Sequence[str], unsure: Sequence[str], seconds: float
    ) -> bool:
        """Put an answer on the disk, even one to an abandoned task. Return False for a repeat."""
        question = self._question(task_id)
        judgements, effort = interpret(question, present, unsure, seconds)
        if question.purpose == "machine":
            is_new = self.store.answer(task_id, judgements, effort)
            self.machines.mark(question, answered=True)
            return is_new
        if question.mode == "tag":
            judgements = with_parents(judgements, self.collection)
        timed = TimedTask(
            question.annotator, question.purpose, question.method, question.mode, *effort, 1
        )
        tasks = tasks_of(question, self.collection)
        with self._lock:
            if not self.store.answer(task_id, judgements, effort):
                return False
            self.timesheet.add(task_id, timed)
            self.live.note(judgements)
            if not self._leases.end(question):
                for task in tasks:
                    self._planner.cancel(Assignment(task, question.purpose))
            self._planner.send(partial(self._learn, question, self._leases.people))
        return True

    def undo(self, task_id: str) -> None:
        """Take an answer back, and make its task that person's current one again."""
        question = self._question(task_id)
        if question.purpose == "machine":
            self.store.withdraw(task_id)
            self.machines.mark(question, answered=False)
            return
        task = intact_task(question, self.collection)
        with self._lock:
            if self.store.withdraw(task_id) and task:
                lease = Lease(question, Assignment(task, question.purpose))
                self._leases.of(question.annotator).insert(0, lease)

    def carry_on(self) -> None:
        done = threading.Event()
        self._planner.send(self.goal.carry_on)
        self._planner.send(done.set)
        done.wait(self._leases.seconds)

    def people(self) -> list[str]:
        with self._lock:
            return self._leases.people

    def concept_number(self, name: str) -> int:
        if (concept := self.collection.concept_number(name)) is None:
            raise UnknownError("The study has no such concept.")
        return concept

    def _question(self, task_id: str) -> Question:
        if (question := self.store.question(task_id)) is None:
            raise UnknownError("There is no such task.")
        return question

    def _without_implied(self, assignment: Assignment) -> Assignment | None:
        """An answer about another concept may have settled photos of a page that was ready."""
        task = assignment.task
        if isinstance(task, TagTask):
            return assignment
        if not (implied := self.live.implied[task.concept, list(task.images)]).any():
            return assignment
        self._planner.send(partial(self.goal.policy.forget, task))
        images = tuple(compress(task.images, ~implied))
        return assignment._replace(task=replace(task, images=images)) if images else None

    def _lend(
        self, annotator: str, assignment: Assignment, notes: dict[str, str] | None = None
    ) -> Lease:
        question = pose(assignment, annotator, self.goal.method, self.collection, self.live)
        lease = Lease(question, assignment, notes or {})
        try:
            self.store.ask(question)
        except StudyError:
            if assignment.purpose != "review":
                self._planner.put_back(assignment)
            raise
        self._leases.of(annotator).append(lease)
        return lease

    def _ending(self) -> Ending:
        if any(lease.question.purpose != "review" for lease in self._leases):
            return "others_at_work"
        return "finished" if self.live.finished.all() else "no_longer_pays"

    def _next_review(self, annotator: str, concept: int) -> Lease | Ending:
        collection, family = self.collection, self.live.read(concept)
        scores = [collection.scores[related].get("best") for related in family]
        relations, settled = collection.relations.among(list(family)), family[concept]
        found = find_doubts(list(family.values()), scores, relations, collection.rates)
        doubts = found[list(family).index(concept)]
        votes = self.store.votes(collection.concepts[concept].label_keys)
        left_out = reviewed_by(annotator, votes, collection.finder)
        with self._lock:
            for lease in self._leases:
                task = lease.assignment.task
                if isinstance(task, BrowseTask) and task.concept == concept:
                    left_out[list(task.images)] = True
            page = doubts.order(left_out)[: self.settings.page_size].tolist()
            if not page:
                return "reviewed"
            self.live.adopt(concept, settled, page)
            photos = self.collection.photos
            notes = {photos[photo].image: note for photo in page if (note := doubts.note(photo))}
            assignment = Assignment(BrowseTask(concept, tuple(page)), "review")
            return self._lend(annotator, assignment, notes)

    def _learn(self, question: Question, people: list[str]) -> None:
        """Runs in the planner's thread."""
        for task in tasks_of(question, self.collection):
            self.goal.policy.tell(replace(self.live.answer_to(task), annotator=question.annotator))
            # A review, and an answer that replaces one that was undone, are no further votes.
            is_correction = question.purpose == "review" or question.id in self._learnt
            if is_correction and isinstance(task, BrowseTask):
                for concept, settled in self.live.read(task.concept).items():
                    with self._lock:
                        self.live.adopt(concept, settled, list(task.images))
                    self.goal.recall(concept, settled.answers)
        self._learnt.add(question.id)
        self.timesheet.refit(question.annotator)
        self.goal.retime(self.timesheet.pace_of_team(people))

    def _restore_leases(self) -> None:
        """Leave people the tasks that were on their screens when the last server stopped."""
        cells = self.goal.policy.cells
        for question in reversed(self.store.unanswered(self._leases.seconds)):
            task = intact_task(question, self.collection)
            if task and question.purpose in self.goal.purposes and cells.remainder(task) == task:
                cells.reserve(task)
                lease = Lease(question, Assignment(task, question.purpose))
                self._leases.of(question.annotator).insert(0, lease)


def _reviewed_concept(lease: Lease) -> int | None:
    task, purpose = lease.assignment
    return task.concept if purpose == "review" and isinstance(task, BrowseTask) else None
