"""A few lines on how a run is getting on, in place of Snakemake's paragraph for each job."""

import logging
import sys
import threading
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

from snakemake_interface_logger_plugins.common import LogEvent

from search_or_label.terminal import roughly

_SHORTEST_PAUSE = 5.0
_PAUSE_AS_SHARE_OF_RUN = 0.1
_LONGEST_PAUSE = 120.0
_LOG_LINES = 10


@dataclass
class _Stage:
    """The jobs of one rule."""

    total: int
    done: int = 0
    running: int = 0
    busy_seconds: float = 0
    """How long at least one of its jobs has been running."""

    def __str__(self) -> str:
        left = self.busy_seconds / self.done * (self.total - self.done) if self.done else 0
        return f"{self.done} of {self.total}" + (f" ({roughly(left)} left)" if left > 60 else "")


class Progress(logging.Filter):
    """Watches a quiet Snakemake's log. It is a filter because Snakemake drops others' handlers."""

    def __init__(self, logger: logging.Logger) -> None:
        self._logger = logger
        self._stages: dict[str, _Stage] = {}
        self._stage_of: dict[int, _Stage] = {}
        self._start = self._last_tick = time.monotonic()
        self._ended, self._lock = threading.Event(), threading.Lock()
        self._failed: set[int] = set()

    def __enter__(self) -> Self:
        self._logger.addFilter(self)
        threading.Thread(target=self._report_now_and_then, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._logger.removeFilter(self)

    @property
    def ran_jobs(self) -> bool:
        return bool(self._stages)

    def filter(self, record: logging.LogRecord) -> bool:
        with self._lock:
            self._tick()
            self._note(vars(record), record)
        return True

    def report(self) -> None:
        """Say what is running, if anything is."""
        with self._lock:
            self._tick()
            stages = self._stages
            if busy := [f"{rule.replace('_', ' ')} {s}" for rule, s in stages.items() if s.running]:
                done = sum(stage.done for stage in stages.values())
                total = sum(stage.total for stage in stages.values())
                self._say(f"{done} of {total} jobs done; now {', '.join(busy)}")

    def _note(self, fields: dict[str, Any], record: logging.LogRecord) -> None:
        match fields.get("event"):
            case LogEvent.RUN_INFO if not self._stages:
                self._stages = {rule: _Stage(count) for rule, count in fields["stats"].items()}
                self._say(f"{self._stages.pop('total').total} jobs to run")
            case LogEvent.JOB_INFO:
                stage = self._stages.setdefault(fields["rule_name"], _Stage(1))
                self._stage_of[fields["jobid"]] = stage
                stage.running += 1
            case LogEvent.JOB_FINISHED if fields["job_id"] in self._stage_of:
                self._stage_of[fields["job_id"]].running -= 1
                self._stage_of[fields["job_id"]].done += 1
            case LogEvent.JOB_ERROR:
                self._note_failure(fields)
            case _ if "CalledProcessError" in str(record.msg):
                pass  # The command that failed says less than the job has.
            case _ if record.levelno >= logging.WARNING and not self._failed:
                print(record.getMessage(), file=sys.stderr)

    def _note_failure(self, job: dict[str, Any]) -> None:
        """Snakemake tells of a failure twice, and follows it with advice that does not apply."""
        if job["jobid"] in self._failed:
            return
        self._failed.add(job["jobid"])
        self._say(
            f"{job['rule_name'].replace('_', ' ')} failed; its log is {', '.join(job['log'])}"
        )
        # A local job has told the terminal itself. One on a cluster could not.
        for log in map(Path, job["log"] if job["aux"] else ()):
            if log.is_file():
                print(
                    *log.read_text(errors="replace").splitlines()[-_LOG_LINES:],
                    sep="\n",
                    file=sys.stderr,
                )

    def _tick(self) -> None:
        now = time.monotonic()
        for stage in self._stages.values():
            stage.busy_seconds += (now - self._last_tick) * bool(stage.running)
        self._last_tick = now

    def _report_now_and_then(self) -> None:
        pause = _SHORTEST_PAUSE
        while not self._ended.wait(pause):
            self.report()
            share = (time.monotonic() - self._start) * _PAUSE_AS_SHARE_OF_RUN
            pause = min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, share))

    def _say(self, text: str) -> None:
        print(
            f"[{timedelta(seconds=round(time.monotonic() - self._start))}] {text}", file=sys.stderr
        )
