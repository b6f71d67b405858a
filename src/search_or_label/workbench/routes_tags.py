"""The routes for looking: photos, searches, each concept's tags, and corrections to them."""

import math
from contextlib import suppress
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query, Response

from search_or_label.arrays import Ints
from search_or_label.errors import BadRequestError, UnknownError
from search_or_label.library.boxes import Box, split_fragment
from search_or_label.library.groups import one_a_stack
from search_or_label.library.library import Library
from search_or_label.quality.decisions import View
from search_or_label.study.search import Scope
from search_or_label.study.selection import search_by_text, select, selected
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import BAD_BOX, Correction, Key, Limit, Offset
from search_or_label.workbench.corrections import said_in
from search_or_label.workbench.replies import (
    Json,
    filters_reply,
    photo_reply,
    quality_reply,
    region_reply,
    search_reply,
    stacks_reply,
    tags_reply,
)


def tag_routes(bench: Workbench) -> APIRouter:
    api = APIRouter()

    @api.get("/photo")
    def photo(
        image: str,
        size: Literal["small", "large", "original"] = "small",
        time: Annotated[float | None, Query(ge=0, allow_inf_nan=False)] = None,
        crop: Annotated[str | None, Query(max_length=200)] = None,
    ) -> Response:
        second, box = math.nan if time is None else time, _box(crop) if crop else None
        if (jpeg := bench.photos().jpeg(image, size, second, box)) is None:
            raise UnknownError("The catalogue has no picture with that id.")
        return Response(jpeg, media_type="image/jpeg")

    @api.get("/keyframes")
    def keyframes(image: str, concept: str | None = None) -> Json:
        snapshot = bench.snapshot()
        collection, frames = snapshot.collection, snapshot.library.frames
        photo = collection.photo_named(image)
        times = frames.times[frames.of(photo)]
        if np.isnan(times).all():
            return {"times": [], "best": None}
        best = frames.first
        if concept is not None:
            best = snapshot.model[collection.concept_named(concept)].best_frames
        return {"times": times.tolist(), "best": float(frames.times[best[photo]])}

    @api.get("/region")
    def region(image: str, concept: str) -> Json:
        snapshot = bench.snapshot()
        collection = snapshot.collection
        return region_reply(
            snapshot, collection.concept_named(concept), collection.photo_named(image)
        )

    @api.get("/photos")
    def photos(
        where: str = "", stacked: bool = False, limit: Limit = 100, offset: Offset = 0
    ) -> Json:
        snapshot = bench.snapshot()
        library, matching = snapshot.library, np.flatnonzero(selected(snapshot, None, where))
        shown, reply = _page(library, matching, offset, limit, stacked=stacked)
        return {"images": library.images[shown].tolist(), **reply}

    @api.get("/filters")
    def filters() -> Json:
        return filters_reply(bench.snapshot())

    @api.get("/photo/tags")
    def photo_tags(image: str) -> Json:
        snapshot = bench.snapshot()
        return photo_reply(snapshot, snapshot.collection.photo_named(image))

    @api.get("/search")
    def search(
        text: str | None = None,
        like: str | None = None,
        where: str = "",
        stacked: bool = False,
        limit: Limit = 50,
        boxes: bool = False,
    ) -> Json:
        if (text is None) == (like is None):
            raise BadRequestError("Search either by `text`, or for what is `like` a photo.")
        snapshot = bench.snapshot()
        collection, within = snapshot.collection, selected(snapshot, None, where)
        scope = Scope(within, stacked)
        if like is None:
            found = search_by_text(snapshot, str(text), limit, scope)
        else:
            # Anything but an id would be taken for a file on the server.
            collection.photo_named(split_fragment(like)[0])
            found = collection.search.by_example(like, limit, scope)
        reply = search_reply(found, with_boxes=boxes)
        if stacked:
            stacks = stacks_reply(snapshot.library, found.photos, np.flatnonzero(within))
            count = len(found.photos) + sum(len(images) - 1 for images in stacks.values())
            reply |= {"total": len(found.photos), "photos": count, "stacks": stacks}
        return reply

    @api.get("/quality")
    def quality(concept: str | None = None) -> Json:
        return quality_reply(bench, concept)

    @api.get("/tags")
    def tags(
        concept: str,
        view: View = "finds",
        where: str = "",
        stacked: bool = False,
        limit: Limit = 1_000_000,
        offset: Offset = 0,
        image: Annotated[list[str] | None, Query()] = None,
    ) -> Json:
        snapshot = bench.snapshot()
        found = snapshot.tags[snapshot.collection.concept_named(concept)]
        listed = (
            found.view(view)
            if image is None
            else np.array(list(map(snapshot.collection.photo_named, image)))
        )
        matching = listed[select(snapshot, where)[listed]]
        shown, reply = _page(snapshot.library, matching, offset, limit, stacked=stacked)
        return tags_reply(found, snapshot.library, shown) | reply

    @api.post("/labels")
    def labels(correction: Correction, key: Key = None) -> Json:
        sender = bench.sender(correction.annotator, key)
        action = bench.once(
            key, lambda: bench.store.volunteer(sender, said_in(correction, bench.snapshot()))
        )
        return {"saved": True, "action": action}

    return api


def _box(text: str) -> Box:
    with suppress(ValueError):
        x, y, w, h = map(float, text.split(","))
        if math.isfinite(x + y + w + h) and (box := Box(x, y, w, h)).is_in_the_picture:
            return box
    raise BadRequestError(BAD_BOX)


def _page(
    library: Library, photos: Ints, offset: int, limit: int, *, stacked: bool
) -> tuple[Ints, Json]:
    """The entries that one reply lists of these photos, and what it says of them all."""
    entries = one_a_stack(photos, library.finder.stacks) if stacked else photos
    shown = entries[min(offset, len(entries)) :][:limit]
    reply: Json = {"total": len(entries)}
    if stacked:
        reply |= {"photos": len(photos), "stacks": stacks_reply(library, shown, photos)}
    return shown, reply
