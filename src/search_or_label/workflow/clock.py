"""How much of a run is done and how long is left, by the work of its jobs and their true speed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from search_or_label.workflow.workload import Work

_SECONDS_OF_TRUST = 5.0
"""What the usual speed counts for, against the seconds that have been measured."""


class Reading(NamedTuple):
    """How far a job had come at some time."""

    time: float
    share_done: float


@dataclass
class Running:
    """A job that has begun, with the `first` and the `last` reading of one that tells."""

    since: float
    threads: int
    first: Reading | None = None
    last: Reading | None = None


class Clock:
    """An estimate of the time that a run has left. Times are in seconds, from any start."""

    def __init__(self, jobs: Mapping[int, Work]) -> None:
        self._waiting, self.running = dict(jobs), dict[int, Running]()
        self._usual, self._taken = Counter[str](), Counter[str]()
        self._own_paces = {work.stage for work in jobs.values() if work.has_its_own_pace}
        self._cores = 1

    def begin(self, job: int, now: float, threads: int) -> None:
        self.running[job] = Running(now, threads)
        self._cores = max(self._cores, sum(running.threads for running in self.running.values()))

    def read(self, job: int, now: float, share_done: float) -> None:
        running = self.running[job]
        running.last = Reading(now, share_done)
        running.first = running.first or running.last

    def end(self, job: int, now: float) -> None:
        running, work = self.running.pop(job), self._waiting.pop(job, None)
        if work:
            self._usual.update({work.stage: work.seconds})
            self._taken.update({work.stage: (now - running.since) * running.threads})

    def seconds_left(self, now: float) -> float:
        usual, taken = self._usual.copy(), self._taken.copy()
        for job, running in self.running.items():
            # The time up to the first reading went into loading a model, and says nothing of pace.
            first, last = running.first, running.last
            if first and last and (work := self._waiting.get(job)):
                usual.update({work.stage: work.seconds * (last.share_done - first.share_done)})
                taken.update({work.stage: (last.time - first.time) * running.threads})
        plain = usual.keys() - self._own_paces
        machine = _slowness(sum(taken[s] for s in plain), sum(usual[s] for s in plain), 1)
        left = 0.0
        for job, (stage, seconds, is_alone) in self._waiting.items():
            assumed = 1 if stage in self._own_paces else machine
            seconds *= _slowness(taken[stage], usual[stage], assumed)
            if (started := self.running.get(job)) and started.last:
                seconds *= 1 - started.last.share_done
            elif started:
                seconds = max(seconds - (now - started.since) * started.threads, seconds / 4)
            left += seconds if is_alone else seconds / self._cores
        return left


def _slowness(taken: float, usual: float, assumed: float) -> float:
    return (taken + _SECONDS_OF_TRUST * assumed) / (usual + _SECONDS_OF_TRUST)
