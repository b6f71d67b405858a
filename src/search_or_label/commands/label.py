"""`label`: serve the labelling page."""

import argparse
import secrets
import threading
import webbrowser
from contextlib import suppress
from typing import Literal

from search_or_label.errors import StudyError
from search_or_label.layout import Layout
from search_or_label.papers.yan.methods import METHODS
from search_or_label.project.audits import promise_options
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import ExportSettings
from search_or_label.terminal import command_line, warn
from search_or_label.workbench.access import Access
from search_or_label.workbench.app import create_app
from search_or_label.workbench.bench import Workbench
from search_or_label.workbench.goal import Aim
from search_or_label.workbench.server import create_server, link, listen
from search_or_label.workflow.plan import rival_notices

_USUAL = 0.95


def execute(arguments: argparse.Namespace) -> None:
    serve(arguments, start="label")


def serve(arguments: argparse.Namespace, start: Literal["home", "label"]) -> None:
    """Starting at `home` also starts a run, and so needs no results yet."""
    config, layout = read_config(arguments.config), Layout(arguments.config.parent)
    aim = aim_of(arguments, config.export)
    warn(rival_notices(layout, arguments.config))
    access = Access(arguments.token or secrets.token_urlsafe(24), arguments.host)
    with (
        listen(arguments.host, arguments.port) as listener,
        Workbench(arguments.config, aim, runs_first=start == "home") as bench,
    ):
        address = link(listener, access)
        print(f"{'Label' if start == 'label' else 'The workbench is'} at {address}")
        print(
            f"Each answer is saved in {layout.label_store} at once. Press Ctrl-C to stop.",
            flush=True,
        )
        warn(bench.warnings)
        if not arguments.no_browser:
            # A browser that runs in the terminal would keep the server from starting.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            create_server(create_app(bench, access, start)).run([listener])
    if aim.promise:
        export = command_line("export", arguments.config, options=promise_options(aim.promise))
        print(f"\nStopped. Once the promise is proved, `{export}` writes its tags.")
    else:
        print("\nStopped. `search-or-label run` now learns from the new labels.")


def aim_of(arguments: argparse.Namespace, settings: ExportSettings) -> Aim:
    """What the arguments leave open of a promise comes from the `settings`."""
    if arguments.method and arguments.goal != "complete":
        raise StudyError(
            f"--method goes with --goal complete; --goal {arguments.goal} only browses."
        )
    if arguments.goal == "audit":
        usual = settings.overruled(settings.precision or _USUAL, {}, settings.confidence or _USUAL)
        given = usual.overruled(
            arguments.precision, {}, arguments.confidence, each_concept=arguments.each_concept
        )
        return Aim(promise=given.promise)
    if arguments.precision or arguments.confidence or arguments.each_concept:
        raise StudyError("--precision, --confidence and --each-concept go with --goal audit.")
    if arguments.goal == "model":
        return Aim()
    if (method := arguments.method or "hybrid") not in METHODS:
        raise StudyError(f"--method is '{method}'. Use one of: {', '.join(METHODS)}.")
    return Aim(method=method)
