"""The routes of labelling: tasks, their drafts and answers, and the progress that they make."""

from typing import Literal

from fastapi import APIRouter, BackgroundTasks

from search_or_label.errors import ConflictError, UnknownError
from search_or_label.labels.store import SAVED_SINCE
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import Annotator, Name, Submission
from search_or_label.workbench.desk import Draft
from search_or_label.workbench.leases import Lease
from search_or_label.workbench.questions import Assignment, intact_task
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
        with bench.session() as session:
            dispatcher, number = session.dispatcher, session.collection.concept_named
            if not session.collection.concepts:
                return task_reply("finished", session)
            if kind == "machine":
                return task_reply(dispatcher.machines.next_task(annotator) or "finished", session)
            name = bench.people.name(annotator)
            reviewed, chosen = (None if own is None else number(own) for own in (review, concept))
            if again and reviewed is not None:
                dispatcher.reviews.start_again(name, reviewed)
            lease = dispatcher.next_task(name, after=after, review=reviewed, concept=chosen)
            return task_reply(lease, session)

    @api.get("/task/previous")
    def previous(annotator: Annotator, before: str | None = None) -> Json:
        with bench.session() as session:
            question = bench.store.answered_before(bench.people.name(annotator), before)
            if not question or not (task := intact_task(question, session.collection)):
                raise UnknownError("There is no earlier page to go back to.")
            return task_reply(Lease(question, Assignment(task, question.purpose)), session)

    @api.post("/task/{task_id}")
    def submit(task_id: str, answer: Submission) -> Json:
        with bench.session() as session:
            is_new = session.dispatcher.submit(task_id, **dict(answer))
        return {"saved": True, "repeated": not is_new}

    @api.post("/task/{task_id}/draft")
    def draft(task_id: str, marks: Submission) -> Json:
        with bench.session() as session:
            question = session.dispatcher.question(task_id)
        standing = bench.store.standing_answer(task_id)
        if standing and marks.version != standing.version:
            raise ConflictError(SAVED_SINCE)
        own = {"annotator": question.annotator, "version": standing.version if standing else 0}
        bench.desk.keep(task_id, Draft.model_validate(dict(marks) | own))
        return {"saved": True}

    @api.post("/task/{task_id}/undo")
    def undo(task_id: str) -> Json:
        with bench.session() as session:
            session.dispatcher.undo(task_id)
        return {"saved": True}

    @api.post("/carry-on")
    def carry_on() -> Json:
        with bench.session() as session:
            session.dispatcher.carry_on()
        return {}

    def catch_up() -> None:
        with bench.session() as session:
            session.finds.catch_up()

    @api.get("/progress")
    def progress(
        annotator: Annotator,
        later: BackgroundTasks,
        task: str | None = None,
        browser: Name | None = None,
    ) -> Json:
        name = bench.people.name(annotator)
        with bench.session() as session:
            session.dispatcher.attend(name)
            later.add_task(catch_up)
            return progress_reply(session, name) | {
                "generation": bench.generation,
                "name_elsewhere": bool(browser and bench.people.is_also_elsewhere(name, browser)),
                "handed_on": bool(task and session.dispatcher.is_with_another(name, task)),
            }

    @api.get("/examples")
    def examples(concept: str) -> Json:
        with bench.session() as session:
            return {"examples": session.hints.examples(session.collection.concept_named(concept))}

    return api
