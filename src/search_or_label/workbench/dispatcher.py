"""Handing out tasks and taking in answers, for any number of people at once."""

import logging
import math
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress

from search_or_label.asking.tasks import BrowseTask, TagTask, Task
from search_or_label.errors import ConflictError, StudyError, UnknownError
from search_or_label.labels.actions import Action, Sender
from search_or_label.labels.labels import Labels
from search_or_label.labels.records import SAMPLED, Question
from search_or_label.labels.stacks import one_per_stack
from search_or_label.labels.store import LabelStore
from search_or_label.study.collection import Collection
from search_or_label.study.folder import StudyFolder
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.bodies import Submission
from search_or_label.workbench.desk import Desk
from search_or_label.workbench.goal import Ending, Goal
from search_or_label.workbench.goal_audit import AuditGoal
from search_or_label.workbench.goal_complete import CompleteGoal
from search_or_label.workbench.goal_model import ModelGoal
from search_or_label.workbench.leases import Lease, Leases
from search_or_label.workbench.machines import page_for_machine
from search_or_label.workbench.pages import Marks, Page
from search_or_label.workbench.questions import Assignment, is_answered, is_complete, pose, task_of

SAVED_SINCE = "This page has been saved since, in another tab or browser. That answer stands."


class Dispatcher:
    """Safe to call from many threads.

    One lock guards who holds which task, and is never held while a model is trained. Tasks are
    chosen in one worker thread, a little ahead of need. So their choice may lag behind the answers.

    Attributes:
        generation: Rises when the collection or the goal changes, so that the page looks again.
    """

    def __init__(
        self, folder: StudyFolder, store: LabelStore, desk: Desk, method: str | None
    ) -> None:
        self._folder, self.store, self.desk = folder, store, desk
        self._lock, self._worker = threading.RLock(), ThreadPoolExecutor(1, "choosing")
        self._method = method
        self._sampling: Goal | None = None
        self._collection: Collection | None = None
        self.goal: Goal = ModelGoal(desk)
        self.generation = 0
        self._leases, self._ready = Leases(math.inf), deque[Assignment]()
        self._of_machines: dict[str, Lease] = {}
        self._reviews_begun_at: dict[tuple[str, str], int] = {}
        self._last_shown: dict[str, Marks] = {}
        """For senders who do not say what a page showed them, where that is not as it was left."""

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def snapshot(self) -> Snapshot:
        """The study as it is now. Tasks follow any change of its photos, concepts or settings."""
        with self._lock:
            snapshot = self._folder.snapshot()
            if snapshot.collection is not self._collection:
                self._renew(snapshot)
            return snapshot

    def turn_to(self, sampling: Goal | None) -> None:
        """Ask for an audit's or a count's sample from now on, or with None go back to labelling."""
        with self._lock:
            if sampling != self._sampling:
                self._sampling, self._collection = sampling, None
            self.snapshot()

    def next_task(
        self, annotator: str, *, after: str | None = None, concept: int | None = None
    ) -> Lease | Ending:
        """Return the person's current task, which stays the same until it is answered.

        With `after`, return the one that follows that task. With `concept`, return one about that
        concept, whatever the budget.
        """
        is_exhausted = False
        while True:
            with self._lock:
                snapshot, goal = self.snapshot(), self.goal
                for lease in self._held_by(annotator, snapshot, but=after):
                    assignment = lease.assignment
                    if assignment.purpose != "review" and concept in (None, assignment.concept):
                        return lease
                if concept is None and goal.is_out_of_time(snapshot):
                    return "budget_spent"
                if ready := self._take(annotator, concept, snapshot):
                    lease = self._lend(annotator, ready, snapshot)
                    self._worker.submit(self._stock_up, concept, len(self._leases.people))
                    return lease
                if is_exhausted:
                    return self._ending(snapshot, concept)
            is_exhausted = not self._worker.submit(self._stock_up, concept, 1).result()

    def next_review(
        self, annotator: str, concept: int, *, after: str | None = None, again: bool = False
    ) -> Lease | Ending:
        """The same for labels to check, the most doubtful first. `again` starts them over."""
        snapshot = self.snapshot()
        review = annotator, snapshot.concepts[concept].key
        if again:
            self._reviews_begun_at[review] = snapshot.labels.answer_count(concept)
        doubts, library = snapshot.tags.doubts(concept), snapshot.library
        left_out = snapshot.labels.reviewed_by(
            annotator, concept, self._reviews_begun_at.get(review, 0)
        )
        left_out |= ~(one_per_stack(library.finder.firsts, doubts.answered) & library.described)
        with self._lock:
            if self.snapshot().collection is not snapshot.collection:
                raise ConflictError("The study has just changed. Ask again.")
            for lease in self._held_by(annotator, snapshot, but=after):
                if lease.assignment.purpose == "review" and lease.assignment.concept == concept:
                    return lease
            for task, _ in (lease.assignment for lease in self._leases):
                if isinstance(task, BrowseTask) and task.concept == concept:
                    left_out[list(task.images)] = True
            page = doubts.order(left_out)[: snapshot.config.labelling.page_size].tolist()
            if not page:
                return "reviewed"
            notes = {library.images[photo]: note for photo in page if (note := doubts.note(photo))}
            assignment = Assignment(BrowseTask(concept, tuple(page)), "review")
            return self._lend(annotator, assignment, snapshot, notes)

    def next_for_machine(self, machine: str) -> Lease | Ending:
        """It stays the same until it is answered."""
        snapshot = self.snapshot()
        page = None if machine in self._of_machines else page_for_machine(snapshot, machine)
        with self._lock:
            if page and machine not in self._of_machines:
                assignment = Assignment(page, "machine")
                question = pose(assignment, machine, "machine", snapshot)
                self.store.ask(question)
                self._of_machines[machine] = Lease(question, assignment)
            return self._of_machines.get(machine, "finished")

    def attend(self, annotator: str) -> list[Lease]:
        """Note that a person is there, free the tasks of those who are not, and return theirs."""
        with self._lock:
            held = self._leases.of(annotator)
            for lease in reversed(self._leases.expire()):
                if lease.question.purpose in self.goal.purposes:
                    self._ready.appendleft(lease.assignment)
            return list(held)

    def show(self, question: Question) -> Page:
        with self._lock:
            page = Page(question, self.snapshot(), self.store)
            if page.known != page.as_left or question.id in self._last_shown:
                self._last_shown[question.id] = page.known
            return page

    def keep_draft(self, task_id: str, marks: Submission) -> None:
        question = self.question(task_id)
        with self._lock:
            page = Page(question, self.snapshot(), self.store)
            if page.standing and marks.version != page.version:
                raise ConflictError(SAVED_SINCE)
            shown, boxes = self._shown(page, marks), page.boxes_in(marks)
            self.desk.keep(task_id, page.draft(page.marks(marks), shown, marks.seconds, boxes))

    def submit(self, task_id: str, answer: Submission, key: str | None = None) -> str | None:
        """Store an answer, even one to an abandoned task. Return its action, if it is new.

        With a `version`, it may amend that one of the task's answers, and no other.
        """
        question, action = self.question(task_id), None
        with self._lock:
            snapshot = self.snapshot()
            page = Page(question, snapshot, self.store)
            marks = page.marks(answer)
            if page.standing and answer.version not in (None, page.version):
                if marks != page.as_left:
                    raise ConflictError(SAVED_SINCE)
                return None
            judgements, corrections, effort = page.saving(
                marks, self._shown(page, answer), answer.seconds, page.boxes_in(answer)
            )
            if judgements or not page.standing:
                action = self.store.answer(question, judgements, effort, corrections, key)
            if task_id in self._last_shown:
                self._last_shown[task_id] = marks
            self._release(question, snapshot)
        return action

    def reverse(self, actions: Sequence[Action], sender: Sender, *, undo: bool) -> None:
        """Undo or redo actions, which answer one task or none.

        A task that has no answer left becomes its person's current one again, with their marks.
        What they have marked on it since stays a draft after a redo.
        """
        with self._lock:
            task_id = self.store.actions.task_of(actions[0]) if actions else None
            stood = self.store.standing_answer(task_id) if task_id else None
            in_hand = self._marks_in_hand(task_id) if task_id and not undo else None
            for action in actions:
                self.store.actions.reverse(action.id, sender, undo=undo)
            if task_id is None:
                return
            question, snapshot = self.question(task_id), self.snapshot()
            page = Page(question, snapshot, self.store)
            self._last_shown.pop(task_id, None)
            if page.version == (stood.version if stood else 0):
                return
            if page.standing or question.purpose == "machine":
                self._release(question, snapshot)
                if in_hand is not None and in_hand != page.known:
                    self.desk.keep(task_id, page.draft(in_hand, page.known))
            elif stood:
                self.desk.keep(task_id, page.reopened(stood.judgements))
                self._held_by(question.annotator, snapshot)

    def people(self) -> list[str]:
        with self._lock:
            return self._leases.people

    def is_with_another(self, annotator: str, task_id: str) -> bool:
        """Whether somebody else has been given the same photos since, or has answered for them."""
        question = self.question(task_id)
        if question.purpose in ("review", *SAMPLED) or self.store.standing_answer(task_id):
            return False
        with self._lock:
            snapshot = self.snapshot()
            if (task := task_of(question, snapshot.collection)) is None:
                return False
            holders = {
                held.question.annotator for held in self._leases if held.assignment.task == task
            }
        return bool(holders - {annotator}) or (not holders and is_answered(task, snapshot.labels))

    def question(self, task_id: str) -> Question:
        if (question := self.store.question(task_id)) is None:
            raise UnknownError("There is no such task.")
        return question

    def _marks_in_hand(self, task_id: str) -> Marks | None:
        """None unless somebody has worked on the page since it came back."""
        draft = self.desk.draft(task_id)
        return self.show(self.question(task_id)).opening(draft) if draft and draft.seconds else None

    def _shown(self, page: Page, marks: Submission) -> Marks:
        if marks.shown:
            return page.marks(marks.shown)
        return self._last_shown.get(page.question.id, page.as_left)

    def _renew(self, snapshot: Snapshot) -> None:
        """Begin the goal afresh. People keep the tasks on their screens, also after a restart."""
        self._collection, self.generation = snapshot.collection, self.generation + 1
        if self._sampling and self._sampling.fits(snapshot):
            self.goal = self._sampling
        elif self._method and snapshot.concepts:
            self.goal = CompleteGoal(self._method)
        else:
            self.goal = ModelGoal(self.desk)
        self._ready.clear()
        self._of_machines.clear()
        self._leases = Leases(60 * snapshot.config.labelling.abandon_minutes)
        taken: set[Task] = set()
        for question in reversed(self.store.unanswered(self._leases.seconds)):
            task = task_of(question, snapshot.collection)
            if task is None or task in taken or question.purpose not in self.goal.purposes:
                continue
            is_due = self.goal.is_due(question, task, snapshot)
            if is_due and is_complete(question, snapshot.collection):
                taken.add(task)
                lease = Lease(question, Assignment(task, question.purpose))
                self._leases.of(question.annotator).insert(0, lease)

    def _held_by(self, annotator: str, snapshot: Snapshot, but: str | None = None) -> list[Lease]:
        """A person's tasks. Marks bring theirs back, however long they or the server were away."""
        held = self._leases.of(annotator)
        for task_id in self.desk.tasks_of(annotator):
            question, draft = self.store.question(task_id), self.desk.draft(task_id)
            standing = self.store.standing_answer(task_id)
            if not question or not draft or draft.version != (standing.version if standing else 0):
                self.desk.discard(task_id)
            elif all(lease.question.id != task_id for lease in held) and (
                task := task_of(question, snapshot.collection)
            ):
                held.insert(0, Lease(question, Assignment(task, question.purpose)))
                self._drop_ready(task)
        return [lease for lease in self.attend(annotator) if lease.question.id != but]

    def _release(self, question: Question, snapshot: Snapshot) -> None:
        """An answered task is nobody's any more, even if it had been put back for others."""
        self.desk.discard(question.id)
        if question.purpose == "machine":
            self._of_machines.pop(question.annotator, None)
        elif not self._leases.end(question) and (task := task_of(question, snapshot.collection)):
            self._drop_ready(task)

    def _drop_ready(self, task: Task) -> None:
        self._ready = deque(ready for ready in self._ready if ready.task != task)

    def _take(self, annotator: str, concept: int | None, snapshot: Snapshot) -> Assignment | None:
        while fitting := [ready for ready in self._ready if concept in (None, ready.concept)]:
            assignment = suited_to(annotator, fitting, len(self._leases.people))
            self._ready.remove(assignment)
            if left := _still_open(assignment, snapshot.labels):
                return left
        return None

    def _lend(
        self,
        annotator: str,
        assignment: Assignment,
        snapshot: Snapshot,
        notes: dict[str, str] | None = None,
    ) -> Lease:
        is_review = assignment.purpose == "review"
        question = pose(
            assignment, annotator, "review" if is_review else self.goal.method, snapshot
        )
        task, audits, chances, audited = assignment.task, snapshot.tags.audits, {}, None
        if isinstance(task, BrowseTask):
            drawn = filter(task.chances.__contains__, task.images)
            chances = {snapshot.library.images[photo]: task.chances[photo] for photo in drawn}
            if isinstance(goal := self.goal, AuditGoal) and audits and not is_review:
                audited = goal.audit, audits.tags_asked(goal.audit, task.concept, task.images)
        try:
            self.store.ask(question, chances, audited)
        except StudyError:
            if not is_review:
                self._ready.appendleft(assignment)
            raise
        lease = Lease(question, assignment, notes or {})
        self._leases.of(annotator).append(lease)
        return lease

    def _stock_up(self, concept: int | None, wanted: int) -> bool:
        """In the worker, choose tasks unless enough are ready. Return False if there are none."""
        with self._lock:
            snapshot, goal = self.snapshot(), self.goal
            if sum(concept in (None, ready.concept) for ready in self._ready) >= wanted:
                return True
            reserved = self._reserved()
        try:
            proposed = goal.propose(snapshot, reserved, concept)
        except StudyError:
            raise
        except Exception as error:
            logging.getLogger(__name__).exception("The labelling policy failed.")
            # One that has failed half way would go on as if nothing were left to ask.
            with self._lock:
                self._collection = None
            raise StudyError(
                f"No task could be chosen ({error}). Every answer so far is saved; try again."
            ) from error
        with self._lock:
            if goal is not self.goal:
                return True
            # A reserved task that has been answered meanwhile may have brought more to ask.
            is_overtaken = not set(reserved) <= set(self._reserved())
            self._ready.extend(proposed)
            return bool(proposed) or is_overtaken

    def _reserved(self) -> list[Task]:
        in_hand = [*self._ready, *(lease.assignment for lease in self._leases)]
        return [task for task, purpose in in_hand if purpose in self.goal.purposes]

    def _ending(self, snapshot: Snapshot, concept: int | None) -> Ending:
        if concept is not None:
            is_finished = snapshot.labels[concept].answered[snapshot.library.described].all()
            return "finished" if is_finished else "others_at_work"
        is_held = any(lease.question.purpose in self.goal.purposes for lease in self._leases)
        return "others_at_work" if is_held else self.goal.ending(snapshot)


def suited_to(annotator: str, ready: Sequence[Assignment], people: int) -> Assignment:
    """The first of the tasks, but a second look is left to a colleague where that can be."""
    fresh = (task for task in ready if people < 2 or task.asked_before != annotator)
    return next(fresh, ready[0])


def _still_open(assignment: Assignment, labels: Labels) -> Assignment | None:
    """Other answers may have settled photos of a page while it was ready."""
    task = assignment.task
    if isinstance(task, TagTask) or task.asked_before or assignment.purpose in SAMPLED:
        return assignment
    images = tuple(compress(task.images, ~labels[task.concept].answered[list(task.images)]))
    return assignment._replace(task=replace(task, images=images)) if images else None
