"""The warm server's children. Most do one job; those that have loaded a model wait for more."""

import json
import math
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from search_or_label.workflow.launching.client import BEGUN
from search_or_label.workflow.launching.job import run_job

IDLE_SECONDS = 15
"""After these, a worker gives its model's memory back."""

_LONGEST_REQUEST = 2**20


@dataclass(eq=False)
class Resident:
    """A worker that stays, as the server sees it."""

    rule: str
    channel: socket.socket
    idle_since: float | None = None

    def fileno(self) -> int:
        return self.channel.fileno()


class Workers:
    """The processes that keep a pretrained model loaded from one job to the next."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener, self.residents = listener, list[Resident]()

    def fork(self, client: socket.socket, request: bytes) -> None:
        self._in_a_child(lambda: _do_job(client, request))

    def hand_to_a_resident(self, rule: str, client: socket.socket, request: bytes) -> None:
        worker = next((w for w in self.residents if w.rule == rule and w.idle_since), None)
        if worker is None:
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            self.residents.append(worker := Resident(rule, ours))
            with theirs:
                self._in_a_child(lambda: _reside(theirs, client))
        worker.idle_since = None
        socket.send_fds(worker.channel, [request], [client.fileno()])

    def hear(self, worker: Resident) -> None:
        """It has finished its job, or died."""
        try:
            worker.idle_since = time.monotonic() if worker.channel.recv(1) else -IDLE_SECONDS
        except ConnectionError:
            worker.idle_since = -IDLE_SECONDS

    def dismiss(self, idle_for: float = IDLE_SECONDS) -> None:
        for worker in list(self.residents):
            if not idle_for or time.monotonic() - (worker.idle_since or math.inf) >= idle_for:
                worker.channel.close()
                self.residents.remove(worker)

    def _in_a_child(self, work: Callable[[], None]) -> None:
        if os.fork() == 0:
            try:
                self._listener.close()
                self.dismiss(idle_for=0)
                work()
            finally:
                os._exit(0)


def _reside(channel: socket.socket, inherited: socket.socket) -> None:
    inherited.close()
    while (message := socket.recv_fds(channel, _LONGEST_REQUEST, 1))[0]:
        with socket.socket(fileno=message[1][0]) as client:
            # The server hears first, so that the job which follows this one finds the worker idle.
            _do_job(client, message[0], when_done=lambda: channel.send(b"."))


def _do_job(client: socket.socket, request: bytes, when_done: Callable[[], object] = int) -> None:
    def end_with_client() -> None:
        with suppress(OSError):
            client.recv(1)
        if not is_done:
            os._exit(1)

    job, is_done = json.loads(request), False
    client.send(BEGUN)
    threading.Thread(target=end_with_client, daemon=True).start()
    os.environ.update(job["environment"])
    status = run_job(*job["arguments"])
    sys.stdout.flush()
    is_done = True
    when_done()
    client.send(bytes([status]))
