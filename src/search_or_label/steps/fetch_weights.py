"""Fetch an embedding space's model, so that the jobs which use it need no network."""

from search_or_label.features.weights import fetch_weights
from search_or_label.files import read_json, write_json
from search_or_label.study import layout


def run(space: str) -> None:
    plan = read_json(layout.space_plan(space))
    folder = fetch_weights(plan["model"], needs_text=plan["embeds_text"])
    write_json(layout.weights(space), plan | {"folder": str(folder)})
