"""The routes for looking: photos, searches, each concept's tags, and corrections to them."""

import math
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from search_or_label.arrays import ABSENT, PRESENT
from search_or_label.errors import BadRequestError, UnknownError
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import Correction, Limit
from search_or_label.workbench.finds import View
from search_or_label.workbench.replies import Json, photo_reply, quality_reply, tags_reply


def tag_routes(bench: Workbench) -> APIRouter:
    api = APIRouter()

    @api.get("/photo")
    def photo(
        image: str,
        size: Literal["small", "large", "original"] = "small",
        time: Annotated[float | None, Query(ge=0, allow_inf_nan=False)] = None,
    ) -> Response:
        with bench.session() as session:
            pictures = session.collection.run.pictures
        if (jpeg := pictures.jpeg(image, size, math.nan if time is None else time)) is None:
            raise UnknownError("The catalogue has no picture with that id.")
        return Response(jpeg, media_type="image/jpeg")

    @api.get("/keyframes")
    def keyframes(image: str, concept: str | None = None) -> Json:
        with bench.session() as session:
            collection = session.collection
        photo, frames = collection.photo_named(image), collection.run.catalogue.keyframes
        if math.isnan(best := frames.times[photo]):
            return {"times": [], "best": None}
        if concept is not None:
            times = collection.trained[collection.concept_named(concept)].times
            best = best if times is None else times[photo]
        return {"times": frames.times[frames.of(photo)].tolist(), "best": float(best)}

    @api.get("/photos")
    def photos(limit: Limit = 100, offset: Annotated[int, Query(ge=0)] = 0) -> Json:
        with bench.session() as session:
            own = session.collection.photos
        return {"images": [photo.image for photo in own[offset:][:limit]], "total": len(own)}

    @api.get("/photo/tags")
    def photo_tags(image: str) -> Json:
        with bench.session() as session:
            return photo_reply(session, session.collection.photo_named(image))

    @api.get("/search")
    def search(text: str | None = None, like: str | None = None, limit: Limit = 50) -> Json:
        if (text is None) == (like is None):
            raise BadRequestError("Search either by `text`, or for what is `like` a photo.")
        with bench.session() as session:
            collection = session.collection
        if like is None:
            found = collection.run.search.by_text(str(text), limit)
        else:
            # Anything but an id would be taken for a file on the server.
            collection.photo_named(like)
            found = collection.run.search.by_example(like, limit)
        reply: Json = {"images": found["image"].tolist(), "scores": found["score"].tolist()}
        if "time" in found:
            reply["times"] = [None if math.isnan(time) else time for time in found["time"]]
        return reply

    @api.get("/quality")
    def quality(concept: str | None = None) -> Json:
        with bench.session() as session:
            chosen = None if concept is None else session.collection.concept_named(concept)
            return quality_reply(session, chosen)

    @api.get("/tags")
    def tags(
        concept: str,
        view: View = "finds",
        limit: Limit = 1_000_000,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> Json:
        with bench.session() as session:
            found = session.finds.of(session.collection.concept_named(concept))
            shown = found.view(view)
            return tags_reply(session, found, shown[min(offset, len(shown)) :][:limit], len(shown))

    @api.post("/labels")
    def labels(correction: Correction) -> Json:
        if both := set(correction.present) & set(correction.absent):
            raise BadRequestError(f"'{min(both):.200}' cannot be both present and absent.")
        said = dict.fromkeys(correction.present, PRESENT) | dict.fromkeys(correction.absent, ABSENT)
        with bench.session() as session:
            collection = session.collection
            concept = collection.concept_named(correction.concept)
            if states := {collection.photo_named(image): state for image, state in said.items()}:
                session.dispatcher.correct(bench.people.name(correction.annotator), concept, states)
        return {"saved": True}

    return api
