"""What to label, for what gain, how sure that is, and in how many hours."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from search_or_label.arrays import Floats
from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings, browsing_seconds
from search_or_label.gain.decision import SMALLEST_WORTHWHILE_GAIN
from search_or_label.gain.regression import FEWEST_CONCEPTS
from search_or_label.project.paths import Project
from search_or_label.project.plan import Summary, budget_hours_left
from search_or_label.project.results import read_concept_table
from search_or_label.quality.probe import PROBE_SIZE
from search_or_label.report.page import Section, render_section
from search_or_label.study.tables import read_csv

_ADVICE = ("label", "probe", "later", "enough", "keep", "done")
_PROBE_HIT_RATE = 0.25

_SHORTEST = 0.1
"""Stretched further, gains too small to matter would look large."""


def section(project: Project, study: Summary) -> Section:
    table = read_concept_table(project)
    verdicts = read_csv(project.verdicts).set_index("concept")
    verdicts["lacks"] = _own_notes(table["notes"])
    rows = verdicts.sort_values("predicted_gain", ascending=False).reset_index()
    rows = rows.astype(object).where(rows.notna(), None)
    groups = {advice: rows[rows["advice"] == advice].to_dict("records") for advice in _ADVICE}
    tested = verdicts.dropna(subset=["actual_gain", "predicted_gain"])
    timings = Timings(**study.config.timings.model_dump())
    asked = min(PROBE_SIZE, table["photos"].max())
    return render_section(
        "answer",
        "The answer",
        groups=groups,
        concepts=len(verdicts),
        replay=table["labelled"].all(),
        no_basis=verdicts["predicted_gain"].isna().all(),
        one_basis=verdicts["basis"].iloc[0] if verdicts["basis"].nunique() == 1 else None,
        paper_lacks=study.config.learner == "paper" and table["labelled"].sum() < FEWEST_CONCEPTS,
        fewest_concepts=FEWEST_CONCEPTS,
        budget_hours=budget_hours_left(project),
        smallest_gain=SMALLEST_WORTHWHILE_GAIN,
        probe_size=asked,
        probe_hours=browsing_seconds(asked, _PROBE_HIT_RATE * asked, timings) / SECONDS_PER_HOUR,
        scale=GainScale.around(verdicts[["gain_low", "gain_high", "actual_gain"]].to_numpy(float)),
        tested=len(tested),
        held=int(tested["actual_gain"].between(tested["gain_low"], tested["gain_high"]).sum()),
    )


def _own_notes(notes: "pd.Series[str]") -> list[list[str]]:
    """What each concept lacks, less what all of them lack and the labels that most do."""
    lists = [[note for note in text.split("; ") if note] for text in notes]
    usual = {"no labels"} | {"no tags", "no web images"}.intersection(*lists)
    return [[note for note in listed if note not in usual] for listed in lists]


@dataclass(frozen=True)
class GainScale:
    lowest: float
    highest: float

    @classmethod
    def around(cls, gains: Floats) -> "GainScale":
        known = gains[~np.isnan(gains)]
        return cls(known.min(initial=0), known.max(initial=_SHORTEST))

    def at(self, gain: float) -> str:
        """The gain's place along a bar, with room at both ends for a marker."""
        return f"{4 + 92 * (gain - self.lowest) / (self.highest - self.lowest):.1f}%"
