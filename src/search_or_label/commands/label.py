"""Open the labelling page."""

import argparse
import re
import secrets
import threading
import webbrowser
from contextlib import suppress

from search_or_label.errors import StudyError

_LAST_PORT = 65535


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--goal",
        choices=["model", "complete"],
        default="model",
        help="spend budget_hours on better classifiers (the default), or check every label",
    )
    parser.add_argument(
        "--method",
        help="how --goal complete proceeds: hybrid (the default), tag, browse or hybrid_paper",
    )
    parser.add_argument("--port", type=_port, metavar="P", help="default: 8765, or any free port")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; 0.0.0.0 lets in other devices that have the link",
    )
    parser.add_argument("--token", type=_token, metavar="T", help="default: a new random one")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")


def run(arguments: argparse.Namespace) -> None:
    from search_or_label.steps.labelling_session import labelling_app
    from search_or_label.study.config.loading import read_config
    from search_or_label.study.labelling_layout import STORE
    from search_or_label.workbench.access import Access
    from search_or_label.workbench.server import create_server, link, listen

    method = _method(arguments)
    config = read_config(arguments.config)
    access = Access(arguments.token or secrets.token_urlsafe(24), arguments.host)
    with (
        labelling_app(config, method, access) as app,
        listen(arguments.host, arguments.port) as listener,
    ):
        address = link(listener, access)
        print(f"Label at {address}")
        print(f"Each answer is saved in {STORE} at once. Press Ctrl-C to stop.", flush=True)
        if not arguments.no_browser:
            # A browser that runs in the terminal would keep the server from starting.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            create_server(app).run([listener])
    print("\nStopped. `search-or-label run` now learns from the new labels.")


def _method(arguments: argparse.Namespace) -> str | None:
    from search_or_label.effort.complete.methods import METHODS

    if arguments.goal == "model":
        if arguments.method:
            raise StudyError("--method goes with --goal complete; --goal model only browses.")
        return None
    if (method := arguments.method or "hybrid") not in METHODS:
        raise StudyError(f"--method is '{method}'. Use one of: {', '.join(METHODS)}.")
    return method


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > _LAST_PORT:
        raise argparse.ArgumentTypeError(f"must be a number from 0 to {_LAST_PORT}")
    return int(text)


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):
        raise argparse.ArgumentTypeError("must be ASCII letters, digits or signs, with no spaces")
    return text
