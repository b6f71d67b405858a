"""`label`: serve the labelling page."""

import argparse
import secrets
import threading
import webbrowser
from contextlib import suppress

from search_or_label.effort.complete.methods import METHODS
from search_or_label.errors import StudyError
from search_or_label.project.paths import Project
from search_or_label.project.plan import rival_notices
from search_or_label.study.config.loading import read_config
from search_or_label.terminal import warn
from search_or_label.workbench.access import Access
from search_or_label.workbench.server import create_server, link, listen
from search_or_label.workbench.session import labelling_app


def execute(arguments: argparse.Namespace) -> None:
    method = _method(arguments)
    config, project = read_config(arguments.config), Project(arguments.config.parent)
    warn(rival_notices(project, arguments.config))
    access = Access(arguments.token or secrets.token_urlsafe(24), arguments.host)
    with (
        labelling_app(project, config, method, access) as app,
        listen(arguments.host, arguments.port) as listener,
    ):
        address = link(listener, access)
        print(f"Label at {address}")
        print(
            f"Each answer is saved in {project.label_store} at once. Press Ctrl-C to stop.",
            flush=True,
        )
        if not arguments.no_browser:
            # A browser that runs in the terminal would keep the server from starting.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            create_server(app).run([listener])
    print("\nStopped. `search-or-label run` now learns from the new labels.")


def _method(arguments: argparse.Namespace) -> str | None:
    if arguments.goal == "model":
        if arguments.method:
            raise StudyError("--method goes with --goal complete; --goal model only browses.")
        return None
    if (method := arguments.method or "hybrid") not in METHODS:
        raise StudyError(f"--method is '{method}'. Use one of: {', '.join(METHODS)}.")
    return method
