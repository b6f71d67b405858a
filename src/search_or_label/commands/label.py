"""`label`: serve the labelling page."""

import argparse
import secrets
import threading
import webbrowser
from contextlib import suppress
from typing import Literal

from search_or_label.errors import StudyError
from search_or_label.layout import Layout
from search_or_label.library.queries import quoted
from search_or_label.papers.yan.methods import METHODS
from search_or_label.quality.deliveries import promise_options
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import ExportSettings
from search_or_label.study.counting import USUAL_WIDTH, as_argument
from search_or_label.study.outline import rival_notices
from search_or_label.terminal import command_line, warn
from search_or_label.workbench.access import Access
from search_or_label.workbench.app import create_app
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.goal import Aim
from search_or_label.workbench.goal_audit import AuditGoal
from search_or_label.workbench.goal_count import CountGoal
from search_or_label.workbench.server import create_server, link, listen, local_address

_USUAL = 0.95


def execute(arguments: argparse.Namespace) -> None:
    serve(arguments, start="label")


def serve(arguments: argparse.Namespace, start: Literal["home", "label"]) -> None:
    """Starting at `home` also starts a run, and so needs no results yet."""
    config, layout = read_config(arguments.config), Layout(arguments.config.parent)
    aim = aim_of(arguments, config.export)
    warn(rival_notices(layout, arguments.config))
    token = arguments.token or secrets.token_urlsafe(24)
    access = Access(token, arguments.host, arguments.public_url)
    with (
        listen(arguments.host, arguments.port) as listener,
        Workbench(arguments.config, aim, runs_first=start == "home") as bench,
    ):
        address = link(listener, access)
        print(f"{'Label' if start == 'label' else 'The workbench is'} at {address}")
        if access.public_url:
            print(f"The proxy must pass that on to {local_address(listener, access)}/")
        print(
            f"Each answer is saved in {layout.label_store} at once. Press Ctrl-C to stop.",
            flush=True,
        )
        if isinstance(goal := bench.dispatcher.goal, AuditGoal | CountGoal):
            print(goal.report(bench.snapshot()), flush=True)
        if start == "label" and (reading := bench.folder.reading):
            warn(filter(None, [bench.folder.trouble, *reading.pending]))
        if not arguments.no_browser:
            # A browser that runs in the terminal would keep the server from starting.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            create_server(create_app(bench, access, start)).run([listener])
        print(f"\nStopped. {_parting_words(bench)}")


def _parting_words(bench: Workbench) -> str:
    goal = bench.dispatcher.goal
    if isinstance(goal, CountGoal):
        return f"{goal.report(bench.snapshot())} {_after_a_count(bench, goal)}"
    if not isinstance(goal, AuditGoal):
        return f"`{command_line('export', bench.file)}` writes the tags."
    snapshot = bench.snapshot()
    audit, report = goal.placed(snapshot).audit, goal.report(snapshot)
    if audit.outcome == "open":
        return f"{report} `{command_line('label', bench.file)}` goes on with it."
    export = command_line("export", bench.file, options=promise_options(audit.promise))
    return f"{report} `{export}` writes those tags." if audit.outcome == "proved" else report


def _after_a_count(bench: Workbench, goal: CountGoal) -> str:
    """Plain `label` does not resume a count, so an unfinished one needs its whole command."""
    counting, query = goal.counting(bench.snapshot()), as_argument(goal.query)
    if counting.total.is_within(goal.within) or not counting.tally.is_open.any():
        return f"`{command_line('count', bench.file, options=query)} --by folder` breaks it down."
    options = f"{counting.options} --within {goal.within:g}"
    return f"`{command_line('label', bench.file, options=options)}` goes on with it."


def aim_of(arguments: argparse.Namespace, settings: ExportSettings) -> Aim:
    """What the arguments leave open of a promise comes from the `settings`."""
    if arguments.method and arguments.goal != "complete":
        raise StudyError(
            f"--method goes with --goal complete; --goal {arguments.goal or 'model'} only browses."
        )
    if arguments.goal == "count" and not arguments.concept:
        raise StudyError("--goal count needs --concept NAME.")
    if arguments.goal == "audit" and arguments.concept:
        raise StudyError(
            "An audit is about all concepts, and takes no --concept. "
            "With --each-concept, its promise holds for every one of them."
        )
    if arguments.goal != "count" and (arguments.concept or arguments.within):
        raise StudyError("--concept and --within go with --goal count.")
    if arguments.goal == "audit":
        precision = settings.precision or (None if arguments.recall or settings.recall else _USUAL)
        given = settings.overruled(
            precision if arguments.precision is None else arguments.precision,
            {},
            (settings.confidence or _USUAL)
            if arguments.confidence is None
            else arguments.confidence,
            each_concept=arguments.each_concept,
            recall=arguments.recall,
        )
        return Aim(promise=given.promise)
    if arguments.precision or arguments.recall or arguments.confidence or arguments.each_concept:
        raise StudyError(
            "--precision, --recall, --confidence and --each-concept go with --goal audit."
        )
    if names := arguments.concept:
        query = " or ".join(map(quoted, names)) if len(names) > 1 else names[0]
        return Aim(count=(query, arguments.within or USUAL_WIDTH))
    if arguments.goal != "complete":
        return Aim(resumes_audit=arguments.goal is None)
    if (method := arguments.method or "hybrid") not in METHODS:
        raise StudyError(f"--method is '{method}'. Use one of: {', '.join(METHODS)}.")
    return Aim(method=method)
