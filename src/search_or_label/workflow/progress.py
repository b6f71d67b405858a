"""A few lines on how a run is getting on, in place of Snakemake's paragraph for each job."""

import logging
import re
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Self

from snakemake_interface_logger_plugins.common import LogEvent

from search_or_label.terminal import roughly
from search_or_label.workflow.clock import Clock
from search_or_label.workflow.workload import EMBEDDING, TILING, Work

_SHORTEST_PAUSE = 5.0
_PAUSE_AS_SHARE_OF_RUN = 0.1
_LONGEST_PAUSE = 120.0
_LOG_LINES = 10
_DONE_SO_FAR = re.compile(r"(\d+) of (\d+) are done")


@dataclass
class _Stage:
    """The jobs of one rule."""

    total: int
    done: int = 0
    running: int = 0


class Progress(logging.Filter):
    """Watches a quiet Snakemake's log. It is a filter because Snakemake drops others' handlers."""

    watching: ClassVar["Progress | None"] = None
    """The one of this process, which the Snakefile tells what work there is."""

    def __init__(self, logger: logging.Logger) -> None:
        self._logger = logger
        self._stages: dict[str, _Stage] = {}
        self._stage_of: dict[int, _Stage] = {}
        self._start, self._clock = time.monotonic(), Clock({})
        self._logs: dict[int, Path] = {}
        self._ended, self._lock = threading.Event(), threading.Lock()
        self._failed: set[int] = set()
        self._share, self._reported_at = 0.0, self._start

    def __enter__(self) -> Self:
        self._logger.addFilter(self)
        Progress.watching = self
        threading.Thread(target=self._report_now_and_then, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        Progress.watching = None
        self._logger.removeFilter(self)

    @property
    def ran_jobs(self) -> bool:
        return bool(self._stages)

    def expect(self, jobs: Mapping[int, Work]) -> None:
        with self._lock:
            self._clock = Clock(jobs)

    def filter(self, record: logging.LogRecord) -> bool:
        with self._lock:
            self._note(vars(record), record)
        return True

    def report(self) -> None:
        """Say what is running, if anything is. The share that is done is one of time.

        When the time left grows, that share only rises more slowly.
        """
        with self._lock:
            stages, now = self._stages, time.monotonic()
            busy = [
                f"{r.replace('_', ' ')} {s.done} of {s.total}"
                for r, s in stages.items()
                if s.running
            ]
            for job in self._clock.running:
                if share_done := self._share_done(job):
                    self._clock.read(job, now, share_done)
            spent, left = now - self._reported_at, self._clock.seconds_left(now)
            self._share += (1 - self._share) * spent / (spent + left)
            self._reported_at = now
            done, total = (sum(getattr(s, n) for s in stages.values()) for n in ("done", "total"))
            if busy:
                self._say(
                    f"{self._share:.0%} done, {roughly(left)} left; "
                    f"{done} of {total} jobs done; now {', '.join(busy)}"
                )

    def _share_done(self, job: int) -> float | None:
        with suppress(KeyError, OSError, IndexError):
            done, total = _DONE_SO_FAR.findall(self._logs[job].read_text(errors="replace"))[-1]
            return int(done) / int(total)
        return None

    def _note(self, fields: dict[str, Any], record: logging.LogRecord) -> None:
        match fields.get("event"):
            case LogEvent.RUN_INFO if not self._stages:
                self._stages = {rule: _Stage(count) for rule, count in fields["stats"].items()}
                self._say(f"{self._stages.pop('total').total} jobs to run")
            case LogEvent.JOB_INFO:
                stage = self._stages.setdefault(fields["rule_name"], _Stage(1))
                self._stage_of[fields["jobid"]] = stage
                stage.running += 1
                self._clock.begin(fields["jobid"], time.monotonic(), fields["threads"])
                if fields["rule_name"] in (EMBEDDING, TILING):
                    self._logs[fields["jobid"]] = Path(fields["log"][0]).absolute()
            case LogEvent.JOB_FINISHED if fields["job_id"] in self._stage_of:
                self._stage_of[fields["job_id"]].running -= 1
                self._stage_of[fields["job_id"]].done += 1
                self._clock.end(fields["job_id"], time.monotonic())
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
