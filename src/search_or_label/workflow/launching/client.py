"""Handing a job to the warm server. Every job imports this, so it imports next to nothing."""

import json
import os
import socket
import sys

ADDRESS = "STEP_SOCKET"
"""The environment variable that names the server's socket."""
BEGUN = b"+"
LOAD_A_MODEL = ("embed_photos", "embed_tiles", "embed_names")
"""The rules whose workers stay for the next job. A model's runtime has threads of its own."""


def hand_over(arguments: list[str]) -> int | None:
    """Have the server run the job, which ends if this process does, and return its exit status.

    None means that the job has not begun, and this process must run it: there is no server, it
    has died, or the job has several threads, whereas the server's libraries are set to one.
    """
    has_one_thread = os.environ.get("OMP_NUM_THREADS") == "1"
    if ADDRESS not in os.environ or not (has_one_thread or arguments[0] in LOAD_A_MODEL):
        return None
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(os.environ[ADDRESS])
            request = {"arguments": arguments, "environment": dict(os.environ)}
            server.sendall(json.dumps(request).encode() + b"\n")
            if server.recv(1) != BEGUN:
                return None
        except OSError:
            return None
        if status := server.recv(1):
            return status[0]
    print(f"Error: {arguments[0]} was killed. Did the memory run out?", file=sys.stderr)
    return 1
