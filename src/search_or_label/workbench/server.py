"""Listening on a port."""

import os
import socket
import sys
from urllib.parse import urlencode

import uvicorn
from starlette.types import ASGIApp

from search_or_label.errors import StudyError
from search_or_label.workbench.access import Access

USUAL_PORT = 8765

_SWITCH_SECONDS = 0.0005


def listen(host: str, port: int | None) -> socket.socket:
    """With no port given, take the usual one, as the browser remembers a name by port, or any."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        raise StudyError(
            f"Cannot listen on {host}, port {port} ({cause}). Try another --port or --host."
        ) from error
    # Otherwise a reply's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def local_address(listener: socket.socket, access: Access) -> str:
    host = socket.gethostname() if access.host in ("0.0.0.0", "::") else access.host
    host = f"[{host}]" if ":" in host else host
    return f"http://{host}:{listener.getsockname()[1]}"


def link(listener: socket.socket, access: Access) -> str:
    base = access.public_url or local_address(listener, access)
    return f"{base}/?{urlencode({'token': access.token})}"


def create_server(app: ASGIApp) -> uvicorn.Server:
    # A request gives up the interpreter dozens of times, and by default would wait 5 ms each time
    # for a policy that is training.
    sys.setswitchinterval(_SWITCH_SECONDS)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
