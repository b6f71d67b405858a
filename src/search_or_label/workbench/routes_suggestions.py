"""The route that says what the photos hold, and the thread in which that is found out."""

import threading
from concurrent import futures
from concurrent.futures import Future

from fastapi import APIRouter

from search_or_label.study.collection import Collection
from search_or_label.study.suggestions import Suggestions, survey, survey_digest
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.replies import Json

_MOMENT_SECONDS = 0.5


class Surveyor:
    """A survey can take minutes. Meanwhile the last one stands in, if there is any."""

    def __init__(self) -> None:
        self._lock, self._inputs = threading.Lock(), ""
        self._under_way: Future[Suggestions] | None = None
        self._last: Suggestions | None = None

    def latest(self, collection: Collection, patience: float | None) -> Suggestions | None:
        """Raises what the survey has raised, after which the next call tries again."""
        with self._lock:
            if self._under_way is None and (inputs := survey_digest(collection)) != self._inputs:
                self._inputs, self._under_way = inputs, _in_the_background(collection)
            under_way = self._under_way
        if under_way is None:
            return self._last
        futures.wait([under_way], patience)
        with self._lock:
            if under_way is self._under_way and under_way.done():
                self._under_way = None
                if error := under_way.exception():
                    self._inputs = ""
                    raise error
                self._last = under_way.result()
            return self._last


def _in_the_background(collection: Collection) -> Future[Suggestions]:
    """An executor's thread would keep the program from ending until it was done."""
    future = Future[Suggestions]()

    def work() -> None:
        try:
            future.set_result(survey(collection))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def suggestion_routes(bench: Workbench) -> APIRouter:
    api, surveyor = APIRouter(), Surveyor()

    @api.get("/suggestions")
    def suggestions(wait: bool = True) -> Json:
        snapshot = bench.snapshot()
        found = surveyor.latest(snapshot.collection, None if wait else _MOMENT_SECONDS)
        subjects, groups = found.new_to(snapshot) if found else ([], [])
        return {
            "suggestions": [
                {"name": name, "count": count, "images": images, "path": path}
                for name, count, images, path in subjects
            ],
            "groups": [{"count": count, "images": images} for count, images in groups],
            "reads_text": bool(snapshot.collection.search.text_space),
            "ready": found is not None,
        }

    return api
