"""The routes that change the study's concepts."""

from fastapi import APIRouter

from search_or_label.library.boxes import split_fragment
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import (
    ConceptChange,
    Key,
    Name,
    NewConcept,
)
from search_or_label.workbench.replies import Json


def concept_routes(bench: Workbench) -> APIRouter:
    api = APIRouter()

    @api.post("/concepts")
    def add_concept(new: NewConcept, key: Key = None) -> Json:
        sender, examples = bench.sender(new.annotator, key), list(dict.fromkeys(new.examples or ()))
        for image in examples:
            bench.snapshot().collection.photo_named(split_fragment(image)[0])
        given = new.model_dump(exclude={"annotator"}) | {"examples": examples}
        return {"name": new.name, "action": bench.edit(key, lambda own: own.add(sender, given))}

    @api.patch("/concepts")
    def change_concept(change: ConceptChange, key: Key = None) -> Json:
        sender = bench.sender(change.annotator, key)
        given = change.model_dump(exclude={"annotator", "concept"}, exclude_none=True)
        action = bench.edit(key, lambda own: own.change(sender, change.concept, given))
        return {"name": change.name or change.concept, "action": action}

    @api.delete("/concepts")
    def remove_concept(concept: str, annotator: Name | None = None, key: Key = None) -> Json:
        sender = bench.sender(annotator, key)
        return {"action": bench.edit(key, lambda own: own.remove(sender, concept))}

    return api
