"""The routes that change the study's concepts."""

from fastapi import APIRouter

from search_or_label.library.boxes import split_fragment
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import (
    ConceptChange,
    Keeping,
    Key,
    Name,
    NewConcept,
    VocabularyFile,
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

    @api.post("/suggestions")
    def keep_suggestions(keeping: Keeping, key: Key = None) -> Json:
        sender = bench.sender(keeping.annotator, key)
        action = bench.edit(key, lambda own: own.keep(sender, keeping.names))
        kept = bench.store.actions[action].details.get("kept", []) if action else []
        return {"action": action, "kept": [addition["after"]["name"] for addition in kept]}

    @api.post("/vocabulary")
    def upload_vocabulary(file: VocabularyFile, key: Key = None) -> Json:
        sender = bench.sender(file.annotator, key)
        action = bench.edit(key, lambda _: bench.vocabulary.upload(sender, file.name, file.content))
        details = bench.store.actions[action].details
        return {"action": action, "file": details.get("after"), "terms": details.get("terms")}

    return api
