"""The routes about the study as a whole: its state, runs and audits."""

from typing import Annotated

from fastapi import APIRouter, Query

from search_or_label.quality.deliveries import describe_outlook, describe_unproved
from search_or_label.study.tile_advice import advise_tiles
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import (
    AuditOrder,
    TileOrder,
)
from search_or_label.workbench.replies import Json, run_reply, study_reply


def study_routes(bench: Workbench, start: str) -> APIRouter:
    api = APIRouter()

    @api.get("/study")
    def study() -> Json:
        return study_reply(bench, start)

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

    @api.get("/audit")
    def foretell_audit(order: Annotated[AuditOrder, Query()]) -> Json:
        snapshot = bench.snapshot()
        tags, record = snapshot.tags, snapshot.audit_of(order.promise, bench.store)
        assert tags.audits
        audit = tags.audits.placed(record, tags.said).audit
        if audit.outcome == "open":
            return {"outlook": describe_outlook(audit, tags.timings)}
        is_proved = audit.outcome == "proved"
        return {"outlook": "That is proved already." if is_proved else describe_unproved(audit)}

    @api.post("/audit")
    def begin_audit(order: AuditOrder) -> Json:
        bench.begin_audit(order.promise)
        return {"warnings": run_reply(bench)["pending"]}

    @api.delete("/audit")
    def end_audit() -> Json:
        bench.leave_sample()
        return {}

    return api
