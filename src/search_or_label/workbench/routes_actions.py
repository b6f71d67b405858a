"""The routes of the log: listing actions, and undoing and redoing them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from search_or_label.labels.actions import Action
from search_or_label.settings.concepts import concept_numbers, name_key
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import Key, Offset, Reversal
from search_or_label.workbench.history import describe
from search_or_label.workbench.replies import Json


def action_routes(bench: Workbench) -> APIRouter:
    api = APIRouter()

    def replies(actions: list[Action]) -> list[Json]:
        log, concepts = bench.store.actions, bench.settings()[1]
        names = {key: concepts[number].name for key, number in concept_numbers(concepts).items()}
        listed = []
        for action in actions:
            said = log.said_in(action.id)
            listed.append(
                {
                    "id": action.id,
                    "annotator": action.annotator,
                    "at": action.at,
                    "kind": action.kind,
                    "text": describe(action, said, lambda name: names.get(name_key(name), name)),
                    "task": log.task_of(action),
                    "undone": action.undone_by is not None,
                    "undone_by": action.undone_by,
                }
            )
        return listed

    @api.get("/actions")
    def actions(
        annotator: Annotated[str | None, Query(max_length=100)] = None,
        limit: Annotated[int, Query(ge=0, le=1000)] = 100,
        offset: Offset = 0,
    ) -> Json:
        log, name = bench.store.actions, annotator and bench.people.name(annotator)
        reply: Json = {"actions": replies(log.latest(name, limit, offset))}
        if name is None:
            return reply
        for way in ("undo", "redo"):
            action = bench.next_in_line(name, undo=way == "undo")
            reply[way] = action and replies([action])[0]
        return reply

    def reverse(
        action: str, way: Literal["undo", "redo"], order: Reversal | None, key: Key
    ) -> Json:
        sender = bench.sender(order.annotator if order else None, key)
        done = bench.reverse(action, sender, undo=way == "undo")
        return {"saved": True, "action": done} | replies([bench.store.actions[done]])[0]

    @api.post("/actions/{action_id}/undo")
    def undo(action_id: str, order: Reversal | None = None, key: Key = None) -> Json:
        return reverse(action_id, "undo", order, key)

    @api.post("/actions/{action_id}/redo")
    def redo(action_id: str, order: Reversal | None = None, key: Key = None) -> Json:
        return reverse(action_id, "redo", order, key)

    return api
