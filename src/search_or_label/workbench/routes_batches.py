"""The route that tags or untags a selection of photos at once."""

from functools import partial

import numpy as np
from fastapi import APIRouter

from search_or_label.arrays import ABSENT, PRESENT
from search_or_label.errors import BadRequestError
from search_or_label.labels.records import Judgement, Purpose
from search_or_label.study.selection import selected
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import Batch, Key
from search_or_label.workbench.replies import Json

LARGEST_BATCH = 100_000
"""Each of its photos is found again whenever the labels change, so more would slow every answer."""


def batch_routes(bench: Workbench) -> APIRouter:
    api = APIRouter()

    @api.post("/batches")
    def batches(batch: Batch, key: Key = None) -> Json:
        sender, store = bench.sender(batch.annotator, key), bench.store

        def save() -> str:
            said = _said_in(batch, bench.snapshot())
            if not batch.is_new:
                return store.volunteer(sender, said)
            along = partial(store.add_unasked, annotator=sender.annotator, said=said)
            return bench.edit(None, lambda own: own.add(sender, {"name": batch.concept}, along))

        action = bench.once(key, save)
        photos = sum(part.photos for part in store.actions.said_in(action))
        return {"saved": True, "action": action, "photos": photos}

    return api


def _said_in(batch: Batch, snapshot: Snapshot) -> dict[Purpose, list[Judgement]]:
    name, chosen = batch.concept, batch.photos
    if not batch.is_new:
        name = snapshot.concepts[snapshot.collection.concept_named(name)].name
    photos = np.flatnonzero(selected(snapshot, chosen.images, chosen.where, chosen.but)).tolist()
    if not photos:
        raise BadRequestError("No photo is selected.")
    if len(photos) > LARGEST_BATCH:
        raise BadRequestError(
            f"A batch takes up to {LARGEST_BATCH:,} photos, and {len(photos):,} are selected. "
            "Take them in parts, by folder or date."
        )
    state = PRESENT if batch.present else ABSENT
    return {"batch": [Judgement(snapshot.library.photo(photo), name, state) for photo in photos]}
