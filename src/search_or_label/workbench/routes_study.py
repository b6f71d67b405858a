"""The routes that change or take away the study: its concepts, runs, audits and exports."""

import io
import zipfile
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from search_or_label.errors import ConflictError, StudyError, UnknownError
from search_or_label.formats import EXPORT_NAMES
from search_or_label.library.boxes import split_fragment
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import Promise
from search_or_label.study.exporting import export as write_export
from search_or_label.study.tag_files import Order
from search_or_label.study.tile_advice import advise_tiles
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import (
    AuditOrder,
    ConceptChange,
    ExportOrder,
    Key,
    Name,
    NewConcept,
    TileOrder,
)
from search_or_label.workbench.replies import Json, run_reply, study_reply


def study_routes(bench: Workbench, start: str) -> APIRouter:
    api = APIRouter()
    downloads: dict[str, Path] = {}

    @api.get("/study")
    def study() -> Json:
        return study_reply(bench, start)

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

    @api.get("/run")
    def run() -> Json:
        return run_reply(bench)

    @api.post("/run")
    def start_run() -> Json:
        bench.start_run()
        return {}

    @api.get("/tiles")
    def tiles() -> Json:
        advice = advise_tiles(bench.snapshot())
        return {"advice": advice and advice._asdict() | {"text": advice.text}}

    @api.post("/tiles")
    def turn_tiles_on(order: TileOrder) -> Json:
        bench.turn_tiles_on(order.space, order.tiles)
        return {}

    @api.post("/audit")
    def begin_audit(order: AuditOrder) -> Json:
        bench.begin_audit(Promise(**dict(order)))
        return {"warnings": run_reply(bench)["pending"]}

    @api.delete("/audit")
    def end_audit() -> Json:
        bench.leave_audit()
        return {}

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
