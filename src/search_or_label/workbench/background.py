"""The workflow, run in a process of its own while the page shows how it is getting on."""

import os
import re
import signal
import subprocess
import threading
from pathlib import Path

from search_or_label.terminal import cause_of_failure, run_command

_SHARE_DONE = re.compile(r"] (\d+)% done")
_PATIENCE_SECONDS = 20


class BackgroundRun:
    """Safe to use from any thread.

    Attributes:
        line: The last that the run has said of its progress.
        share_done: Of its time.
        failure: Why the last run stopped, if it did.
    """

    def __init__(self, config: Path) -> None:
        self._config = config
        self.is_running, self.line, self.share_done = False, "", 0.0
        self.failure: str | None = None
        self.warnings: list[str] = []
        self._wanted: list[tuple[str, ...]] = []
        self._is_closed = False
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()

    def start(self, *targets: str) -> None:
        """If one is under way, another follows it: the first may have missed the latest change."""
        with self._lock:
            if targets not in self._wanted:
                self._wanted.append(targets)
            if not self.is_running:
                self.is_running = True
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
                self.failure = None
                self.line, self.share_done, self.warnings = "Looking at the photos", 0.0, []
                process = self._process = subprocess.Popen(
                    [*run_command(self._config), *self._wanted.pop(0)],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    text=True,
                    errors="replace",
                    start_new_session=True,
                )
            self._follow(process)

    def _follow(self, process: subprocess.Popen[str]) -> None:
        said = []
        with process:
            for line in process.stderr or ():
                said.append(line)
                if line.startswith("Warning: "):
                    self.warnings = [*self.warnings, line.removeprefix("Warning: ").strip()]
                elif line.startswith("["):
                    self.line = line.partition("] ")[2].strip()
                if share := _SHARE_DONE.search(line):
                    self.share_done = int(share[1]) / 100
        if process.returncode:
            self.failure = cause_of_failure(said)
