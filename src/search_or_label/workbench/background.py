"""The workflow, run in a process of its own while the page shows how it is getting on."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from search_or_label.terminal import cause_of_failure, run_command

_SHARE_DONE = re.compile(r"^(\d+)% done, ")
_SHARES_OF_WHAT_IS_LEFT: dict[tuple[str, ...], float] = {
    ("first_features",): 0.1,
    ("features",): 0.85,
}
"""Roughly what these take, where another run follows them."""
_PATIENCE_SECONDS = 20


class BackgroundRun:
    """Safe to use from any thread.

    Args:
        inputs: Gives something that changes when what a run reads does.

    Attributes:
        line: The last that the run has said of its progress.
        share_done: Of the time of the runs that follow one another. It never falls among those.
    """

    def __init__(self, config: Path, inputs: Callable[[], object]) -> None:
        self._config, self._inputs = config, inputs
        self.is_running, self.line, self.share_done = False, "", 0.0
        self._failure: tuple[str, object] | None = None
        self.warnings: list[str] = []
        self._wanted: list[tuple[str, ...]] = []
        self._is_closed = False
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()

    @property
    def failure(self) -> str | None:
        """Why the last run stopped, unless something has been changed since, which may mend it."""
        if (failure := self._failure) and failure[1] != self._inputs():
            self._failure = failure = None
        return failure[0] if failure else None

    def start(self, *targets: str) -> None:
        """If one is under way, another follows it: the first may have missed the latest change."""
        with self._lock:
            if targets not in self._wanted:
                self._wanted.append(targets)
            if not self.is_running:
                self.is_running, self.share_done = True, 0.0
                threading.Thread(target=self._run_while_wanted, daemon=True).start()

    def close(self) -> None:
        """Interrupt it as Ctrl-C would. What is finished is kept."""
        with self._lock:
            self._is_closed, process = True, self._process
        if process and process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
            try:
                process.wait(_PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)

    def _run_while_wanted(self) -> None:
        while True:
            with self._lock:
                if self._is_closed or not self._wanted:
                    self.is_running = False
                    return
                self._failure, self.line, self.warnings = None, "Looking at the photos", []
                targets = self._wanted.pop(0)
                part = _SHARES_OF_WHAT_IS_LEFT.get(targets, 0.5) if self._wanted else 1
                process = self._process = subprocess.Popen(
                    [*run_command(self._config), *targets],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    text=True,
                    errors="replace",
                    start_new_session=True,
                )
            self._follow(process, part * (1 - self.share_done))

    def _follow(self, process: subprocess.Popen[str], part: float) -> None:
        """`part` is this run's of the whole."""
        said, start, inputs = [], self.share_done, self._inputs()
        with process:
            for line in process.stderr or ():
                said.append(line)
                if line.startswith("Warning: "):
                    self.warnings = [*self.warnings, line.removeprefix("Warning: ").strip()]
                elif line.startswith("["):
                    text = line.partition("] ")[2].strip()
                    self.line = _SHARE_DONE.sub("", text)
                    if share := _SHARE_DONE.match(text):
                        self.share_done = start + part * int(share[1]) / 100
        if process.returncode:
            self._failure = cause_of_failure(said), inputs
        else:
            self.share_done = start + part
