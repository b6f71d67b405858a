"""Handing a job to the warm server. Every job imports this, so it imports next to nothing."""

import json
import os
import socket
import sys

ADDRESS = "STEP_SOCKET"
"""The environment variable that names the server's socket."""


def can_hand_over() -> bool:
    """The server's libraries are set to one thread. Jobs with more are long, and start cold."""
    return ADDRESS in os.environ and os.environ.get("OMP_NUM_THREADS") == "1"


def hand_over(arguments: list[str]) -> int:
    """Have the server run the job, which ends if this process does. Return its exit status."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ[ADDRESS])
        request = {"arguments": arguments, "environment": dict(os.environ)}
        server.sendall(json.dumps(request).encode() + b"\n")
        if status := server.recv(1):
            return status[0]
    print(f"Error: {arguments[0]} was killed. Did the memory run out?", file=sys.stderr)
    return 1
