"""The rows of quality.csv, and in a few words how good all tags are and what to do next."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from search_or_label.quality.calibration import ENOUGH_TO_CHECK
from search_or_label.quality.deliveries import promise_options
from search_or_label.quality.estimates import Quality
from search_or_label.quality.outlook import Step
from search_or_label.quality.presence import Estimate
from search_or_label.settings.study import Promise
from search_or_label.terminal import counted, enumerated, percent, roughly

_MOST_NAMED = _DIGITS = 4


def quality_row(name: str, tagged: int, quality: Quality, basis: str, step: Step) -> dict[str, Any]:
    def columns(figure: str, digits: int) -> dict[str, float]:
        estimate: Estimate = getattr(quality, figure)
        return {
            figure: round(estimate.value, digits),
            f"{figure}_low": round(estimate.low, digits),
            f"{figure}_high": round(estimate.high, digits),
        }

    return {
        "concept": name,
        "tagged": tagged,
        **columns("precision", _DIGITS),
        **columns("recall", _DIGITS),
        "basis": basis,
        "next_step": step.kind,
        "minutes": round(step.outlook.seconds / 60, 2),
        "f1_gain": round(step.outlook.gain, _DIGITS),
        **columns("missed", 1),
    }


@dataclass(frozen=True)
class StudyStatus:
    """What the next step depends on, besides the rows of quality.csv."""

    has_budget: bool = True
    open_promise: Promise | None = None
    proved_promise: Promise | None = None
    proof: str = ""
    """What the proved promise covers, and what it leaves out."""
    unproved: str = ""
    """Why the latest audit proves nothing, if it has failed or removals have undone it."""
    first_steps: list[str] = field(default_factory=list)
    """Of a long list, the concepts to label next. The others can wait."""


class Advice(NamedTuple):
    """One step, for the whole study."""

    kind: str
    """A `next_step`."""
    text: str
    subcommand: str
    options: str = ""


@dataclass(frozen=True)
class Totals:
    """Of some concepts' tags together. Their errors may agree, so their intervals are added up."""

    tags: int
    precision: Estimate
    recall: Estimate
    missed: Estimate

    @classmethod
    def of(cls, quality: pd.DataFrame) -> Self:
        ends, tags = ("", "_low", "_high"), int(quality["tagged"].sum())
        hits = np.array([(quality[f"precision{end}"] * quality["tagged"]).sum() for end in ends])
        missed = np.array([quality[f"missed{end}"].sum() for end in ends])
        recall = hits[0] / (hits[0] + missed[[0, 2, 1]]).clip(min=1e-9)
        precision = hits / tags if tags else np.full(3, np.nan)
        return cls(tags, *(Estimate(*span.tolist()) for span in (precision, recall, missed)))


@dataclass(frozen=True)
class Overview:
    """A figure is shown to people only for the concepts that answers have checked."""

    all: Totals
    checked: Totals
    unchecked: int
    concepts: int
    advice: Advice

    @classmethod
    def of(cls, quality: pd.DataFrame, status: StudyStatus) -> Self:
        checked = quality[quality["basis"] != "guess"]
        # A term that was not found has no figures, and nothing to check.
        counts = int(quality["missed"].drop(checked.index).notna().sum()), len(quality)
        return cls(Totals.of(quality), Totals.of(checked), *counts, _advise(quality, status))

    @property
    def caveat(self) -> str:
        """What is not checked, and what would check it."""
        if not self.unchecked:
            return ""
        tags = counted(self.all.tags - self.checked.tags, "tag")
        each = " for each" if self.unchecked > 1 else ""
        return (
            f"Not checked yet: {counted(self.unchecked, 'concept')}, with {tags}. "
            f"At most {ENOUGH_TO_CHECK} answers{each} would check them."
        )

    def __str__(self) -> str:
        if not self.all.tags:
            return "There are no tags yet."
        if not self.checked.tags:
            return self.caveat
        checked = self.checked
        which = "the checked concepts' " if self.unchecked else ""
        return (
            f"Of {which}{checked.tags:,} tags, {_share(checked.precision)} "
            f"are right, and they cover {_share(checked.recall)} of what the photos show. "
            f"{self.caveat}"
        ).strip()


def _share(estimate: Estimate) -> str:
    value, low, high = map(percent, (estimate.value, estimate.low, estimate.high))
    return value if low == high else f"about {value} ({low} to {high})"


def _advise(quality: pd.DataFrame, status: StudyStatus) -> Advice:
    if first := status.first_steps:
        minutes = quality["minutes"][quality["concept"].isin(first)].sum()
        text = (
            f"Label {enumerated(first, _MOST_NAMED)} for {roughly(60 * minutes)}: "
            "the most wrong tags should be there."
        )
        return Advice("label", text, "label")
    for kind in ("label", "review"):
        if len(rows := quality[quality["next_step"] == kind]):
            names = rows.sort_values("f1_gain", ascending=False)["concept"].tolist()
            listed = enumerated(names, _MOST_NAMED)
            verb = "Label" if kind == "label" else "Review the labels of"
            text = (
                f"{verb} {listed} for {roughly(60 * rows['minutes'].sum())}. That should raise "
                f"{'their mean' if len(rows) > 1 else 'its'} F1 by {rows['f1_gain'].mean():.2f}."
            )
            return Advice(kind, text, "label")
    if promise := status.open_promise:
        time = roughly(60 * quality["minutes"].sum())
        aims = " and ".join(f"a {name} of {share:g}" for name, share in promise.halves.items())
        text = f"Audit a sample for {time}, to prove {aims}."
        return Advice("audit", text, "label", f"--goal audit {promise_options(promise)}")
    if promise := status.proved_promise:
        text = "Export the tags that the audit vouches for."
        return Advice("done", text, "export", promise_options(promise))
    if not status.has_budget:
        text = "Export the tags: your budget is spent. To label more, raise budget_hours."
        return Advice("done", text, "export")
    return Advice("done", "Export the tags: more labelling would add little.", "export")
