"""The HTTP routes, and the page's files."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from search_or_label.errors import StudyError
from search_or_label.workbench.access import Access, Gate
from search_or_label.workbench.dispatcher import Dispatcher, UnknownError
from search_or_label.workbench.hints import Hints
from search_or_label.workbench.pictures import Pictures
from search_or_label.workbench.questions import BadAnswerError
from search_or_label.workbench.replies import Json, progress_reply, study_reply, task_reply

_PAGE = Path(__file__).parent / "page"
_STATUSES: dict[type[Exception], int] = {UnknownError: 404, BadAnswerError: 422}
_SECONDS_PER_DAY = 86_400

Annotator = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), Query()
]
# A constraint also makes pydantic refuse text that is not valid Unicode.
Names = Annotated[list[Annotated[str, Field(max_length=4096)]], Field(max_length=2000)]


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    present: Names
    unsure: Names = []
    seconds: float = Field(default=0, ge=0, le=_SECONDS_PER_DAY)


def create_app(
    dispatcher: Dispatcher, pictures: Pictures, access: Access, study_name: str
) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Gate, access=access)
    app.add_exception_handler(StudyError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    app.include_router(_api(dispatcher, pictures, study_name))
    app.mount(access.assets, StaticFiles(directory=_PAGE))

    @app.get("/")
    def page() -> HTMLResponse:
        html = (_PAGE / "index.html").read_text(encoding="utf-8")
        return HTMLResponse(html.replace("{assets}", access.assets))

    return app


def _api(dispatcher: Dispatcher, pictures: Pictures, study_name: str) -> APIRouter:
    api = APIRouter(prefix="/api")
    hints = Hints(dispatcher.collection, dispatcher.live, pictures)

    @api.get("/task")
    def task(
        annotator: Annotator,
        after: str | None = None,
        review: str | None = None,
        kind: Literal["person", "machine"] = "person",
    ) -> Json:
        if kind == "machine":
            return task_reply(dispatcher.machines.next_task(annotator) or "finished", hints)
        return task_reply(dispatcher.next_task(annotator, after=after, review=review), hints)

    @api.post("/task/{task_id}")
    def submit(task_id: str, answer: Submission) -> Json:
        is_new = dispatcher.submit(task_id, answer.present, answer.unsure, answer.seconds)
        return {"saved": True, "repeated": not is_new}

    @api.post("/task/{task_id}/undo")
    def undo(task_id: str) -> Json:
        dispatcher.undo(task_id)
        return {"saved": True}

    @api.post("/carry-on")
    def carry_on() -> Json:
        dispatcher.carry_on()
        return {}

    @api.get("/study")
    def study() -> Json:
        return study_reply(dispatcher, study_name)

    @api.get("/progress")
    def progress(annotator: Annotator) -> Json:
        dispatcher.attend(annotator)
        return progress_reply(dispatcher, annotator)

    @api.get("/examples")
    def examples(concept: str) -> Json:
        return {"examples": hints.examples(dispatcher.concept_number(concept))}

    @api.get("/photo")
    def photo(image: str, size: Literal["small", "large", "original"] = "small") -> Response:
        if (jpeg := pictures.jpeg(image, size)) is None:
            raise UnknownError("The catalogue has no picture with that id.")
        return Response(jpeg, media_type="image/jpeg")

    return api


def _explain(_: Request, error: Exception) -> JSONResponse:
    """Give the cause in one line. FastAPI's own reply would repeat the whole input."""
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        where = " > ".join(map(ascii, problem["loc"])).replace("'", "")[:200]
        return JSONResponse({"detail": f"{where}: {problem['msg']}"}, 422)
    return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 503))
