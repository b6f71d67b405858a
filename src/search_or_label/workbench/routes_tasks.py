"""The routes of labelling: tasks, their drafts and answers, and the progress that they make."""

from typing import Literal

from fastapi import APIRouter

from search_or_label.errors import UnknownError
from search_or_label.labels.actions import Sender
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import Annotator, Key, Name, Submission
from search_or_label.workbench.goal_audit import AuditGoal
from search_or_label.workbench.goal_count import CountGoal
from search_or_label.workbench.hints import examples
from search_or_label.workbench.leases import Lease
from search_or_label.workbench.questions import Assignment, task_of
from search_or_label.workbench.replies import Json, progress_reply, task_reply


def task_routes(bench: Workbench) -> APIRouter:
    api = APIRouter()

    @api.get("/task")
    def task(
        annotator: Annotator,
        after: str | None = None,
        review: str | None = None,
        again: bool = False,
        concept: str | None = None,
        kind: Literal["person", "machine"] = "person",
    ) -> Json:
        snapshot, dispatcher = bench.snapshot(), bench.dispatcher
        number = snapshot.collection.concept_named
        if not snapshot.concepts:
            return task_reply("finished", bench)
        if kind == "machine":
            return task_reply(dispatcher.next_for_machine(annotator), bench)
        name = bench.people.name(annotator)
        if review is not None:
            lease = dispatcher.next_review(name, number(review), after=after, again=again)
            return task_reply(lease, bench)
        chosen = None if concept is None else number(concept)
        goal = dispatcher.goal
        is_over = isinstance(goal, AuditGoal) and goal.placed(snapshot).audit.outcome != "open"
        if concept and (is_over or isinstance(goal, CountGoal)):
            bench.leave_sample()
        return task_reply(dispatcher.next_task(name, after=after, concept=chosen), bench)

    @api.get("/task/previous")
    def previous(annotator: Annotator, before: str | None = None) -> Json:
        name, collection = bench.people.name(annotator), bench.snapshot().collection
        while question := bench.store.answered_before(name, before):
            if task_of(question, collection):
                return one_task(question.id)
            before = question.id
        raise UnknownError("There is no earlier page to go back to.")

    @api.get("/task/{task_id}")
    def one_task(task_id: str) -> Json:
        question = bench.dispatcher.question(task_id)
        if not (task := task_of(question, bench.snapshot().collection)):
            raise UnknownError("That page's concept has been removed, or its photos have moved.")
        return task_reply(Lease(question, Assignment(task, question.purpose)), bench)

    @api.post("/task/{task_id}")
    def submit(task_id: str, answer: Submission, key: Key = None) -> Json:
        is_repeat = bench.store.actions.done_for(key) is not None
        action = bench.once(key, lambda: bench.dispatcher.submit(task_id, answer, key))
        return {"saved": True, "repeated": is_repeat or not action, "action": action}

    @api.post("/task/{task_id}/draft")
    def draft(task_id: str, marks: Submission) -> Json:
        bench.dispatcher.keep_draft(task_id, marks)
        return {"saved": True}

    @api.post("/task/{task_id}/undo")
    def undo(task_id: str) -> Json:
        sender = Sender(bench.dispatcher.question(task_id).annotator)
        bench.dispatcher.reverse(bench.store.actions.of_task(task_id), sender, undo=True)
        return {"saved": True}

    @api.post("/carry-on")
    def carry_on() -> Json:
        bench.carry_on()
        return {}

    @api.get("/progress")
    def progress(
        annotator: Annotator, task: str | None = None, browser: Name | None = None
    ) -> Json:
        name, dispatcher = bench.people.name(annotator), bench.dispatcher
        bench.snapshot()
        dispatcher.attend(name)
        return progress_reply(bench, name) | {
            "generation": dispatcher.generation,
            "name_elsewhere": bool(browser and bench.people.is_also_elsewhere(name, browser)),
            "handed_on": bool(task and dispatcher.is_with_another(name, task)),
        }

    @api.get("/examples")
    def concept_examples(concept: str) -> Json:
        snapshot = bench.snapshot()
        number = snapshot.collection.concept_named(concept)
        return {"examples": examples(snapshot, number, bench.photos())}

    return api
