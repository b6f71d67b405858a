"""What a run ends with: how good the tags are, where the report is, and what to type next."""

from pathlib import Path
from typing import Any

import pandas as pd

from search_or_label import hdf5
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.quality.overview import Advice, Overview
from search_or_label.report.shortlist import Shortlist
from search_or_label.study.outline import Outline
from search_or_label.study.results import RunOverview
from search_or_label.terminal import command_line, counted, enumerated, shown, text_table

_MOST_ROWS, _MOST_NAMED = 30, 4


def closing_words(layout: Layout, config: Path | None, started_in: Path) -> str:
    """`config` is the study's file, if it has one."""
    quality, run = read_csv(layout.quality), RunOverview.read(layout)
    overview = Overview.of(quality, run.status)
    unreadable = _unreadable_warning(layout, started_in)
    lines = ["", quality_table(quality), "", str(overview)]
    for notice in filter(None, [run.status.proof, run.status.unproved, *run.notices, unreadable]):
        lines += ["", notice]
    lines += ["", f"Report: {shown(layout.report, started_in)}"]
    steps = _next_step(layout, overview.advice, config, started_in)
    return "\n".join([*lines, "Next:   " + "\n        ".join(steps)])


def quality_table(quality: pd.DataFrame) -> str:
    """A long list is cut to its commonest concepts, with a line for the others."""
    listed = Shortlist.of(quality, _MOST_ROWS)
    lines = [_table(listed.shown)] if len(listed.shown) else []
    if len(others := listed.other_found):
        tags = counted(int(others["tagged"].sum()), "tag")
        lines.append(f"and {counted(len(others), 'more concept')}, with {tags}.")
    if names := listed.not_found["concept"].tolist():
        lines.append(f"Not found: {enumerated(names, _MOST_NAMED)}.")
    return "\n".join(lines)


def _table(rows: pd.DataFrame) -> str:
    columns = {"concept": rows["concept"], "tagged": rows["tagged"].replace(0, "not found")}
    is_checked = rows["basis"] != "guess"
    figures = ["precision", "recall"] if is_checked.any() else []
    for figure in figures:
        spans = rows[[figure, f"{figure}_low", f"{figure}_high"]].astype(float)
        columns[f"{figure} (80% interval)"] = spans.apply(_span, axis=1).where(is_checked, "")
    columns["basis"] = rows["basis"].where(is_checked, "not checked yet")
    columns["next step"] = rows.apply(_step, axis=1)
    return text_table(pd.DataFrame(columns))


def _unreadable_warning(layout: Layout, started_in: Path) -> str:
    if not len(images := hdf5.read_arrays(layout.catalogue, "unreadable")["unreadable"]):
        return ""
    return (
        f"Warning: {len(images):,} files cannot be read, and get no tags, such as '{images[0]}'. "
        f"{shown(layout.skipped, started_in)} says why."
    )


def _span(figures: "pd.Series[float]") -> str:
    return "?" if figures.isna().any() else "{:.2f} ({:.2f} to {:.2f})".format(*figures)


def _step(row: "pd.Series[Any]") -> str:
    if row["next_step"] == "done":
        return "nothing planned" if row["basis"] == "guess" else "done"
    gain = f", F1 {row['f1_gain']:+.2f}" if row["f1_gain"] > 0 else ""
    return f"{row['next_step']} {max(row['minutes'], 1):.0f} min{gain}"


def _next_step(layout: Layout, advice: Advice, config: Path | None, started_in: Path) -> list[str]:
    study = Outline.read(layout)
    if study.is_synthetic:
        return ["search-or-label init PHOTOS --concepts NAME ...   (a study of your own photos)"]
    # The subcommands work in the folder of their config, which Snakemake's need not be.
    is_here = config is not None and config.parent.samefile(layout.root)
    file = config if config and is_here else layout.root / "study.yaml"
    steps = [] if is_here else [f"save the settings as {shown(file, started_in)}, then"]
    return [advice.text, *steps, command_line(advice.subcommand, file, started_in, advice.options)]
