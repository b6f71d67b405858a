"""The warm server: it imports the libraries once, and forks for each job of a local run.

Most jobs compute for less time than Python takes to import what they need. The server shares
Snakemake's folder, terminal and process group, and ends when Snakemake does, however that ends.
"""

import atexit
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from search_or_label.workflow.launching.client import ADDRESS, LOAD_A_MODEL
from search_or_label.workflow.launching.job import find_step
from search_or_label.workflow.launching.workers import IDLE_SECONDS, Workers

SWITCH = "SEARCH_OR_LABEL_WARM_JOBS"
"""The environment variable that, at 0, has every job start by itself."""

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
# Otherwise glibc returns every photo's scratch arrays to the kernel, and faults them in again.
_KEEP_FREED_MEMORY = {"MALLOC_TOP_PAD_": str(64 * 2**20), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
# What a step imports only once it knows its space or its learner.
_LATE_IMPORTS = {
    "extract_features": ["scipy.fft"],
    "train_free_models": ["sklearn.svm"],
    "train_models": ["sklearn.svm"],
}


def start() -> None:
    """Start the server for the jobs that this process launches, where forking is safe."""
    if sys.platform != "linux" or os.environ.get(SWITCH) == "0":
        return
    # Only its owner can enter a temporary folder, so nobody else can submit a job.
    address = str(Path(tempfile.mkdtemp(prefix="steps-")) / "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address)
        except OSError:
            # A socket's path is limited to about 100 characters.
            return
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | _ONE_THREAD | _KEEP_FREED_MEMORY,
        )
    os.environ[ADDRESS] = address
    atexit.register(server.communicate)


def _serve(listener: socket.socket, workers: Workers) -> None:
    while True:
        watched = [listener, sys.stdin, *workers.residents]
        ready = select.select(watched, [], [], IDLE_SECONDS)[0]
        # Nothing is ever written to standard input, so it becomes readable only by being closed.
        if sys.stdin in ready:
            return
        for worker in workers.residents:
            if worker in ready:
                workers.hear(worker)
        workers.dismiss()
        if listener in ready:
            _take_job(listener, workers)
        _reap(os.WNOHANG)


def _take_job(listener: socket.socket, workers: Workers) -> None:
    with listener.accept()[0] as client, client.makefile("rb") as lines:
        if not (request := lines.readline()).endswith(b"\n"):
            return
        lines.close()
        _warm_up(rule := json.loads(request)["arguments"][0])
        if rule not in LOAD_A_MODEL:
            workers.fork(client, request)
            return
        # If a worker has just died, the client finds that the job has not begun, and runs it.
        with suppress(OSError):
            workers.hand_to_a_resident(rule, client, request)


def _warm_up(rule: str) -> None:
    # The job meets the same error again, and puts it in its log.
    with suppress(Exception):
        find_step(rule)
        for module in _LATE_IMPORTS.get(rule, ()):
            import_module(module)


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


if __name__ == "__main__":
    # Snakemake decides what Ctrl-C ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    inherited = socket.socket(fileno=int(sys.argv[1]))
    children = Workers(inherited)
    try:
        _serve(inherited, children)
    finally:
        children.dismiss(idle_for=0)
        shutil.rmtree(Path(inherited.getsockname()).parent)
    _reap(0)
    # Tearing down the libraries would keep Snakemake waiting.
    os._exit(0)
