"""Handing out tasks and taking in answers, for any number of people at once."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Self

import numpy as np

from search_or_label.asking.tasks import BrowseTask, TagTask
from search_or_label.errors import StudyError, UnknownError
from search_or_label.labels.records import CORRECTION, Effort, Judgement, Question, TimedTask
from search_or_label.labels.store import LabelStore
from search_or_label.labels.timing import Timings
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.desk import Desk
from search_or_label.workbench.goal import Ending, Goal
from search_or_label.workbench.leases import Lease, Leases
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.machines import MachinePages
from search_or_label.workbench.planner import Planner
from search_or_label.workbench.questions import (
    Assignment,
    as_draft,
    intact_task,
    interpret,
    pose,
    tasks_of,
    with_parents,
)
from search_or_label.workbench.reviews import Reviews
from search_or_label.workbench.timesheet import Timesheet
from search_or_label.workflow.plan import seconds_left


class Dispatcher:
    """Safe to call from many threads, inside its `with` block.

    Attributes:
        revisions: For each concept, a count that rises whenever its labels may have changed.
    """

    def __init__(
        self, collection: Collection, store: LabelStore, live: LiveLabels, goal: Goal, desk: Desk
    ) -> None:
        self.collection, self.store, self.live = collection, store, live
        self.goal, self.desk, config = goal, desk, collection.config
        self.timesheet = Timesheet(
            store.timed_tasks(), goal.purposes, Timings(**dict(config.timings))
        )
        self.planner, self.reviews = Planner(goal), Reviews(collection, store, live)
        self.machines = MachinePages(collection, store, live, config.labelling.page_size)
        self.revisions = np.zeros(len(collection.concepts), dtype=int)
        self._leases = Leases(60 * config.labelling.abandon_minutes)
        self._lock = threading.Lock()
        # Taken before `_lock`. It is held while waiting for the planner, which `_lock` never is.
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._restore_leases()
        # An answer counts for every copy of a photo. An audit draws tags, whichever copy has them.
        if goal.name != "audit":
            goal.policy.cells.open[collection.finder.repeats] = False
        goal.retime(self.timesheet.pace_of_team(self._leases.people))
        if desk.carries_on(config.budget_hours):
            goal.carry_on()

    def __enter__(self) -> Self:
        self.planner.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.planner.__exit__()

    def next_task(
        self,
        annotator: str,
        *,
        after: str | None = None,
        review: int | None = None,
        concept: int | None = None,
    ) -> Lease | Ending:
        """Return the person's current task, which stays the same until it is answered.

        With `after`, return the one that follows that task. With `concept`, return one about that
        concept, whatever the budget. With `review`, return labels of a concept to check.
        """
        with self._turns[annotator]:
            self._resume_drafts(annotator)
            for lease in self.attend(annotator):
                if lease.question.id != after and _fits(lease, review, concept):
                    return lease
            if review is not None:
                return self._next_review(annotator, review)
            if concept is not None:
                return self._next_about(annotator, concept)
            while not self.goal.is_out_of_time(self.timesheet.spent):
                self.planner.wait()
                with self._lock:
                    taken = self.planner.take(annotator)
                    if taken and (assignment := self._without_implied(taken)):
                        return self._lend(annotator, assignment)
                    if self.planner.exhausted:
                        return self._ending()
            return "budget_spent"

    def attend(self, annotator: str) -> list[Lease]:
        """Note that a person is there, free the tasks of those who are not, and return theirs."""
        with self._lock:
            held = list(self._leases.of(annotator))
            for lease in reversed(self._leases.expire()):
                if lease.question.purpose in self.goal.purposes:
                    self.planner.put_back(lease.assignment)
            self.planner.people = len(self._leases.people)
        return held

    def submit(
        self,
        task_id: str,
        present: Sequence[str],
        unsure: Sequence[str],
        seconds: float,
        version: int | None = None,
    ) -> bool:
        """Put an answer on the disk, even one to an abandoned task. Return False for a repeat.

        With a `version`, it may take the place of that one of the task's answers, and no other.
        """
        question = self.question(task_id)
        judgements, effort = interpret(question, present, unsure, seconds)
        if question.purpose == "machine":
            is_new = self.store.answer(task_id, judgements, effort)
            self.machines.mark(question, answered=True)
            return is_new
        if question.mode == "tag":
            judgements = with_parents(judgements, self.collection)
        if question.purpose == "review":
            judgements = self.reviews.without_stale(question, judgements)
        is_new = self._record(question, judgements, effort, version)
        self.desk.discard(task_id)
        return is_new

    def correct(self, annotator: str, concept: int, states: Mapping[int, int]) -> None:
        """Set the labels of some photos deliberately, as a review does."""
        name, photos = self.collection.concepts[concept].name, self.collection.photos
        judgements = [Judgement(photos[photo], name, state) for photo, state in states.items()]
        asked = [judgement.photo for judgement in judgements]
        question = Question(
            secrets.token_hex(8), annotator, "review", CORRECTION, "browse", [name], asked
        )
        self.store.ask(question)
        self._record(question, judgements, Effort())
        self.planner.send(partial(self.goal.scores, concept, retrain=True))

    def undo(self, task_id: str) -> None:
        """Take an answer back, and make its task that person's current one again, as a draft."""
        question = self.question(task_id)
        if question.purpose == "machine":
            self.store.withdraw(task_id)
            self.machines.mark(question, answered=False)
            return
        task = intact_task(question, self.collection)
        with self._lock:
            if answer := self.store.standing_answer(task_id):
                self.desk.keep(
                    task_id, as_draft(question, answer).model_copy(update={"version": 0})
                )
            if self.store.withdraw(task_id) and task:
                lease = Lease(question, Assignment(task, question.purpose))
                self._leases.of(question.annotator).insert(0, lease)
                self._revise(question)

    def carry_on(self) -> None:
        self.desk.carry_on(self.collection.config.budget_hours)
        self.planner.call(self.goal.carry_on)

    @property
    def seconds_left(self) -> float:
        """Of `budget_hours`, unless somebody has chosen to go past them."""
        hours = self.collection.config.budget_hours
        return np.inf if self.desk.carries_on(hours) else seconds_left(hours, self.timesheet.tasks)

    def people(self) -> list[str]:
        with self._lock:
            return self._leases.people

    def is_with_another(self, annotator: str, task_id: str) -> bool:
        """Whether somebody else has been given the same photos since, or has answered for them."""
        question = self.question(task_id)
        task = intact_task(question, self.collection)
        if (
            task is None
            or question.purpose in ("review", "audit")
            or self.store.standing_answer(task_id)
        ):
            return False
        with self._lock:
            holders = {
                own.question.annotator for own in self._leases if own.assignment.task == task
            }
        return bool(holders - {annotator}) or (not holders and self.live.is_answered(task))

    def question(self, task_id: str) -> Question:
        if (question := self.store.question(task_id)) is None:
            raise UnknownError("There is no such task.")
        return question

    def _record(
        self,
        question: Question,
        judgements: Sequence[Judgement],
        effort: Effort,
        version: int | None = None,
    ) -> bool:
        timed = TimedTask(
            question.annotator, question.purpose, question.method, question.mode, *effort, 1
        )
        with self._lock:
            is_first = not self.store.has_answers(question.id)
            if not self.store.answer(question.id, judgements, effort, version):
                return False
            self.timesheet.add(question.id, timed)
            self.live.note(judgements)
            if not self._leases.end(question):
                for task in tasks_of(question, self.collection):
                    self.planner.cancel(Assignment(task, question.purpose))
            self.planner.send(partial(self._learn, question, self._leases.people, is_first))
            self._revise(question)
        return True

    def _revise(self, question: Question) -> None:
        concepts = [
            n for n in map(self.collection.concept_number, question.concepts) if n is not None
        ]
        self.revisions[concepts] += 1
        self.collection.run.answered_since.update(self.collection.concepts[n].key for n in concepts)
        if np.isin(concepts, members := self.collection.relations.members).any():
            self.revisions[members] += 1

    def _resume_drafts(self, annotator: str) -> None:
        """Marks bring their task back, however long the person or the server has been away."""
        for task_id in self.desk.tasks_of(annotator):
            question, draft = self.store.question(task_id), self.desk.draft(task_id)
            standing = self.store.standing_answer(task_id)
            if not question or not draft or draft.version != (standing.version if standing else 0):
                self.desk.discard(task_id)
            elif task := intact_task(question, self.collection):
                with self._lock:
                    held, assignment = (
                        self._leases.of(annotator),
                        Assignment(task, question.purpose),
                    )
                    if all(lease.question.id != task_id for lease in held):
                        held.insert(0, Lease(question, assignment))
                        self.planner.cancel(assignment)

    def _next_about(self, annotator: str, concept: int) -> Lease | Ending:
        while taken := self.planner.call(partial(self._page_of, concept)):
            with self._lock:
                if assignment := self._without_implied(taken):
                    return self._lend(annotator, assignment)
        return "finished" if self.live.answered[concept].all() else "others_at_work"

    def _page_of(self, concept: int) -> Assignment | None:
        """Runs in the planner's thread."""
        ready = self.goal.name != "audit" and self.planner.take_about(concept)
        return ready or self.goal.page_of(concept)

    def _without_implied(self, assignment: Assignment) -> Assignment | None:
        """An answer about another concept may have settled photos of a page that was ready."""
        task = assignment.task
        if isinstance(task, TagTask) or assignment.purpose == "audit":
            return assignment
        if not (implied := self.live.implied[task.concept, list(task.images)]).any():
            return assignment
        self.planner.send(partial(self.goal.policy.forget, task))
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
                self.planner.put_back(assignment)
            raise
        self._leases.of(annotator).append(lease)
        return lease

    def _ending(self) -> Ending:
        if ending := self.goal.ending():
            return ending
        if any(lease.question.purpose != "review" for lease in self._leases):
            return "others_at_work"
        return "finished" if self.live.finished.all() else "no_longer_pays"

    def _next_review(self, annotator: str, concept: int) -> Lease | Ending:
        settled, doubts, left_out = self.reviews.doubtful(annotator, concept)
        left_out |= self.collection.finder.repeats
        with self._lock:
            for lease in self._leases:
                task = lease.assignment.task
                if isinstance(task, BrowseTask) and task.concept == concept:
                    left_out[list(task.images)] = True
            page = doubts.order(left_out)[: self.collection.config.labelling.page_size].tolist()
            if not page:
                return "reviewed"
            self.live.adopt(concept, settled, page)
            photos = self.collection.photos
            notes = {photos[photo].image: note for photo in page if (note := doubts.note(photo))}
            assignment = Assignment(BrowseTask(concept, tuple(page)), "review")
            return self._lend(annotator, assignment, notes)

    def _learn(self, question: Question, people: list[str], is_first: bool) -> None:
        """Runs in the planner's thread."""
        for task in tasks_of(question, self.collection):
            self.goal.policy.tell(replace(self.live.answer_to(task), annotator=question.annotator))
            # A review, and an answer that replaces another, are no further votes.
            is_correction = question.purpose == "review" or not is_first
            if is_correction and isinstance(task, BrowseTask):
                copies = sorted(
                    {c for i in task.images for c in self.collection.finder.copies_of(i)}
                )
                for concept, settled in self.live.read(task.concept).items():
                    with self._lock:
                        self.live.adopt(concept, settled, copies)
                    self.goal.recall(concept, settled.answers)
        self.timesheet.refit(question.annotator)
        self.goal.retime(self.timesheet.pace_of_team(people))

    def _restore_leases(self) -> None:
        """Leave people the tasks that were on their screens when the last server stopped."""
        cells = self.goal.policy.cells
        for question in reversed(self.store.unanswered(self._leases.seconds)):
            task = intact_task(question, self.collection)
            if task and question.purpose in self.goal.purposes and cells.remainder(task) == task:
                self.goal.policy.hand_out(task)
                lease = Lease(question, Assignment(task, question.purpose))
                self._leases.of(question.annotator).insert(0, lease)


def _fits(lease: Lease, review: int | None, concept: int | None) -> bool:
    task, purpose = lease.assignment
    about = task.concept if isinstance(task, BrowseTask) else None
    if review is not None:
        return purpose == "review" and about == review
    return purpose != "review" and concept in (None, about)
