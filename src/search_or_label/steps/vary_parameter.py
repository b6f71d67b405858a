"""Simulate again with one parameter multiplied by a factor."""

from search_or_label.effort.complete.methods import varied_hours
from search_or_label.files import write_json
from search_or_label.steps.simulation_inputs import read_sample
from search_or_label.study import simulation_layout


def run(parameter: str, factor: str) -> None:
    hours = varied_hours(*read_sample(), parameter, float(factor))
    write_json(simulation_layout.variation(parameter, factor), hours)
