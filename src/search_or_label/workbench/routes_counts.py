"""The routes that count photos, and that turn the tasks into a count's sample."""

from fastapi import APIRouter

from search_or_label.study.counting import USUAL_WIDTH, Counting, Grouping
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.bodies import CountOrder, Share
from search_or_label.workbench.replies import Json, count_reply

_MOST_GROUPS = 2000


def count_routes(bench: Workbench) -> APIRouter:
    api = APIRouter()

    @api.get("/count")
    def count(query: str, by: Grouping | None = None, within: Share = USUAL_WIDTH) -> Json:
        counting = Counting.of(bench.snapshot(), query)
        table = counting.table(by)
        groups = table.nlargest(_MOST_GROUPS, "count").sort_index().astype(object)
        return count_reply(counting, within) | {
            "groups": groups.where(groups.notna(), None).to_dict("records"),
            "further_groups": len(table) - len(groups),
        }

    @api.post("/count")
    def begin_count(order: CountOrder) -> Json:
        bench.begin_count(order.query, order.within)
        return {}

    @api.delete("/count")
    def end_count() -> Json:
        bench.leave_sample()
        return {}

    return api
