"""The web application: the page's files, the routes behind their guard, and errors as JSON."""

from pathlib import Path

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from search_or_label.errors import BadRequestError, ConflictError, StudyError, UnknownError
from search_or_label.terminal import explain
from search_or_label.workbench.access import Access, Gate
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.routes_actions import action_routes
from search_or_label.workbench.routes_batches import batch_routes
from search_or_label.workbench.routes_concepts import concept_routes
from search_or_label.workbench.routes_counts import count_routes
from search_or_label.workbench.routes_exports import export_routes
from search_or_label.workbench.routes_study import study_routes
from search_or_label.workbench.routes_suggestions import suggestion_routes
from search_or_label.workbench.routes_tags import tag_routes
from search_or_label.workbench.routes_tasks import task_routes

_PAGE = Path(__file__).parent / "page"
_PRELOAD = '<link rel="modulepreload" href="{{assets}}/{}">'
_STATUSES: dict[type[Exception], int] = {
    UnknownError: 404,
    ConflictError: 409,
    BadRequestError: 422,
}


def create_app(bench: Workbench, access: Access, start: str = "label") -> FastAPI:
    """`start` is the view that the page opens with."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(Gate, access=access)
    for kind in (StudyError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)

    async def refuse_other_studies(request: Request) -> None:
        if request.headers.get("study", bench.id) != bench.id:
            raise HTTPException(421, "Another study is served at this address now.")

    routers = (
        task_routes(bench),
        tag_routes(bench),
        batch_routes(bench),
        action_routes(bench),
        study_routes(bench, start),
        concept_routes(bench),
        suggestion_routes(bench),
        count_routes(bench),
        export_routes(bench),
    )
    for routes in routers:
        app.include_router(routes, prefix="/api", dependencies=[Depends(refuse_other_studies)])
    app.mount(access.assets, StaticFiles(directory=_PAGE))

    @app.get("/")
    def page() -> HTMLResponse:
        html = (_PAGE / "index.html").read_text(encoding="utf-8")
        # Else the browser would find the scripts one import after another.
        scripts = sorted(script.name for script in _PAGE.glob("*.js"))
        html = html.replace("<!-- scripts -->", "".join(map(_PRELOAD.format, scripts)))
        # The page's links are relative, as a proxy may serve it below any path.
        return HTMLResponse(html.replace("{assets}", f".{access.assets}"))

    return app


def _explain(_: Request, error: Exception) -> JSONResponse:
    """Give the cause in one line. FastAPI's own reply would repeat the whole input."""
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        where = " > ".join(map(ascii, problem["loc"])).replace("'", "")[:200]
        return JSONResponse({"detail": f"{where}: {problem['msg']}"}, 422)
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
    return JSONResponse({"detail": explain(error)}, status)
