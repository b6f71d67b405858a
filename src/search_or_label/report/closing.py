"""What a run ends with: the verdict, where the report is, and what to type next."""

from pathlib import Path

import pandas as pd

from search_or_label.files import read_json
from search_or_label.project.paths import Project
from search_or_label.project.plan import Summary, budget_hours_left
from search_or_label.study.tables import read_csv
from search_or_label.terminal import command_line, shown, text_table

_MOST_ROWS = 30
_WORDS = {
    "later": "over budget",
    "enough": "labelled enough",
    "keep": "keep the free model",
    "done": "labelled",
}


def closing_words(project: Project, config: Path | None, started_in: Path) -> str:
    """`config` is the study's file, if it has one."""
    verdicts = read_csv(project.verdicts).sort_values("predicted_gain", ascending=False)
    lines = ["", _table(verdicts.head(_MOST_ROWS))]
    if len(verdicts) > _MOST_ROWS:
        lines.append(f"and {len(verdicts) - _MOST_ROWS:,} more concepts.")
    for notice in read_json(project.weighed)["notices"]:
        lines += ["", notice]
    lines += ["", f"Report: {shown(project.report, started_in)}"]
    return "\n".join([*lines, f"Next:   {_next_step(project, verdicts, config, started_in)}"])


def _table(verdicts: pd.DataFrame) -> str:
    gains = verdicts[["predicted_gain", "gain_low", "gain_high"]].astype(float)
    columns = {
        "concept": verdicts["concept"],
        "verdict": verdicts["advice"].replace(_WORDS),
        "free model": verdicts["free_model"].fillna("none"),
        "gain in AP (80% interval)": [
            "unknown" if pd.isna(gain) else f"{gain:+.2f} ({low:+.2f} to {high:+.2f})"
            for gain, low, high in gains.itertuples(index=False)
        ],
    }
    if (verdicts["gain_left"] < verdicts["predicted_gain"]).any():
        columns["still to gain"] = verdicts["gain_left"]
    columns["hours"] = verdicts["hours"]
    return text_table(pd.DataFrame(columns))


def _next_step(
    project: Project, verdicts: pd.DataFrame, config: Path | None, started_in: Path
) -> str:
    study = Summary.read(project)
    if study.is_synthetic:
        return "search-or-label init PHOTOS --concepts NAME ...   (a study of your own photos)"
    is_open = ~verdicts["concept"].isin([c.name for c in study.concepts if c.key in study.complete])
    wants_labels = verdicts["advice"][is_open].isin(["label", "probe", "later"]).any()
    # The subcommands work in the folder of their config, which Snakemake's need not be.
    is_here = config is not None and config.parent.samefile(project.root)
    file = config if config and is_here else project.root / "study.yaml"
    steps = [] if is_here else [f"save the settings as {shown(file, started_in)}, then"]
    export = command_line("export", file, started_in)
    label = command_line("label", file, started_in)
    if not (wants_labels and study.config.photos):
        steps += [export]
    elif budget_hours_left(project):
        steps += [label, f"or take the tags as they are: {export}"]
    else:
        steps += [export, f"or raise budget_hours and go on: {label}"]
    return "\n        ".join(steps)
