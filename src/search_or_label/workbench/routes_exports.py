"""The routes that take the tags away."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, StreamingResponse

from search_or_label.errors import BadRequestError, ConflictError, StudyError, UnknownError
from search_or_label.formats import export_name
from search_or_label.formats.archive import zipped
from search_or_label.formats.copies import Copy
from search_or_label.settings.loading import read_config
from search_or_label.study.exporting import export as write_export
from search_or_label.study.orders import Order, Subset
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import ExportOrder
from search_or_label.workbench.replies import Json


class _Download(NamedTuple):
    export: int
    """The number of the export that it is from."""
    content: Path | Callable[[], Iterator[Copy]]
    """A file, or the members of an archive."""


def export_routes(bench: Workbench) -> APIRouter:
    api, numbers = APIRouter(), count(1)
    downloads: dict[str, _Download] = {}

    def offered(name: str, export: int | None) -> Path | Callable[[], Iterator[Copy]]:
        """Only what an export has just written can be named."""
        found = downloads.get(name)
        if found is None or (isinstance(found.content, Path) and not found.content.is_file()):
            raise UnknownError("No export has written a file of that name.")
        if export not in (None, found.export):
            raise ConflictError("Another export has taken the place of this one. Export again.")
        return found.content

    @api.post("/export")
    def export(order: ExportOrder) -> Json:
        subset = Subset(**dict(order.photos)) if order.photos else None
        out = bench.layout.exports / export_name(order.format, selection=bool(subset))
        try:
            settings = read_config(bench.file).export.overruled(
                order.precision,
                {},
                order.confidence,
                each_concept=order.each_concept,
                recall=order.recall,
            )
            asked = Order(order.format, out, subset=subset, for_download=True)
            exported = write_export(bench.folder, settings, asked)
        except (BadRequestError, UnknownError):
            raise
        except StudyError as error:
            raise ConflictError(str(error)) from None
        number = next(numbers)
        files = {out.name: _Download(number, exported.members or out)}
        files |= {path.name: _Download(number, path) for path in exported.beside.values()}
        downloads.update(files)
        return {
            "export": number,
            "content": exported.content,
            "advice": exported.advice,
            "proof": exported.proof,
            "warnings": exported.warnings,
            "files": list(files),
        }

    @api.post("/download/ticket")
    async def ticket(request: Request, name: str, export: int | None = None) -> Json:
        offered(name, export)
        return {"ticket": request.state.tickets.issue(name)}

    @api.get("/download")
    def download(name: str, export: int | None = None) -> Response:
        if isinstance(content := offered(name, export), Path):
            return FileResponse(content, filename=name)
        headers = {
            "Content-Disposition": f'attachment; filename="{name}.zip"',
            # Otherwise nginx would gather it on its own disk.
            "X-Accel-Buffering": "no",
        }
        return StreamingResponse(zipped(content()), headers=headers, media_type="application/zip")

    return api
