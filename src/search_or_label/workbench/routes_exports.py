"""The routes that take the tags away."""

import io
import zipfile
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from search_or_label.errors import ConflictError, StudyError, UnknownError
from search_or_label.formats import EXPORT_NAMES
from search_or_label.settings.loading import read_config
from search_or_label.study.exporting import export as write_export
from search_or_label.study.tag_files import Order
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import (
    ExportOrder,
)
from search_or_label.workbench.replies import Json


def export_routes(bench: Workbench) -> APIRouter:
    api = APIRouter()
    downloads: dict[str, Path] = {}

    @api.post("/export")
    def export(order: ExportOrder) -> Json:
        out = bench.layout.exports / EXPORT_NAMES[order.format]
        try:
            settings = read_config(bench.file).export.overruled(
                order.precision, {}, order.confidence, each_concept=order.each_concept
            )
            exported = write_export(bench.folder, settings, Order(order.format, out))
        except StudyError as error:
            raise ConflictError(str(error)) from None
        files = {path.name: path for path in (out, *exported.beside.values())}
        downloads.update(files)
        return {
            "content": exported.content,
            "advice": exported.advice,
            "proof": exported.proof,
            "warnings": exported.warnings,
            "files": list(files),
        }

    @api.get("/download")
    def download(name: str) -> Response:
        """Only what an export has just written can be named."""
        if (path := downloads.get(name)) is None or not path.exists():
            raise UnknownError("No export has written a file of that name.")
        if path.is_file():
            return FileResponse(path, filename=name)
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for sidecar in sorted(path.rglob("*.xmp")):
                archive.write(sidecar, sidecar.relative_to(path))
        return Response(packed.getvalue(), media_type="application/zip")

    return api
