"""How good the tags are, what to do next, and what can be promised: all from quality.csv."""

from pathlib import Path

from search_or_label.formats.tables import read_csv
from search_or_label.labels.timing import SECONDS_PER_HOUR
from search_or_label.layout import Layout
from search_or_label.quality.deliveries import answers_for, promise_options
from search_or_label.quality.outlook import LEAST_GAIN, LEAST_GAIN_PER_HOUR
from search_or_label.quality.overview import Overview
from search_or_label.report.page import MOST_CONCEPTS_DRAWN, Section, render_section
from search_or_label.report.shortlist import Shortlist, by_gain
from search_or_label.settings.study import Promise
from search_or_label.study.outline import Origin, Outline
from search_or_label.study.results import RunOverview
from search_or_label.terminal import command_line

_A_PROMISE = Promise(0.9, 0.95)


def sections(layout: Layout, study: Outline) -> list[Section]:
    quality, run = read_csv(layout.quality), RunOverview.read(layout)
    overview, status = Overview.of(quality, run.status), run.status
    config = Path(next(iter(Origin.read(layout).configs), "study.yaml"))

    def command(subcommand: str, options: str = "") -> str:
        return command_line(
            subcommand, Path("study.yaml") if study.is_synthetic else config, None, options
        )

    listed = Shortlist.of(quality, MOST_CONCEPTS_DRAWN)
    ranked = by_gain(quality)
    is_done = ranked["next_step"] == "done"
    promise = status.proved_promise or status.open_promise or _A_PROMISE
    advice = overview.advice
    return [
        render_section(
            "quality",
            "How good are the tags?",
            overview=overview,
            command=command(advice.subcommand, advice.options),
            rows=listed.shown.to_dict("records"),
            other_found=listed.other_found.to_dict("records"),
            not_found=listed.not_found["concept"].tolist(),
        ),
        render_section(
            "next",
            "What next, or can I stop?",
            advice=advice,
            steps=ranked[~is_done].to_dict("records"),
            done=ranked["concept"][is_done & ~ranked.index.isin(listed.not_found.index)].tolist(),
            budget_hours=run.seconds_left / SECONDS_PER_HOUR,
            least_gain=LEAST_GAIN,
            least_minutes=60 * LEAST_GAIN / LEAST_GAIN_PER_HOUR,
        ),
        render_section(
            "promise",
            "Can I promise that to someone?",
            promise=promise,
            proof=status.proof,
            unproved=status.unproved,
            answers=answers_for(promise, concepts=1),
            audit=command("label", f"--goal audit {promise_options(promise)}"),
            export=command("export", promise_options(promise)),
        ),
    ]
