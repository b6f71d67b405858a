"""A simulated annotator who answers from complete labels, and the log of its actions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.asking.tasks import Answer, BrowseTask, Task
from search_or_label.labels.pace import Work
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.papers.yan.policy import Policy
from search_or_label.settings.effort import ErrorSettings


def answer_from(truth: Bools, task: Task) -> Answer:
    """Answer a task from an (images, concepts) matrix of labels."""
    if isinstance(task, BrowseTask):
        return Answer(task, [image for image in task.images if truth[image, task.concept]])
    return Answer(task, np.flatnonzero(truth[task.image]).tolist())


def error_chances(truth: Bools, features: Floats, errors: ErrorSettings) -> Floats:
    """Return the chance of a wrong answer for each cell. A concept's mean is the given rate.

    A photo is hard if it lies towards the other side, on the line between the two sides' means.
    """
    chances = np.where(truth, errors.miss_rate, errors.false_rate)
    for concept, present in enumerate(truth.T):
        if errors.on_hard_photos and present.any() and not present.all():
            looks = features @ (features[present].mean(axis=0) - features[~present].mean(axis=0))
            for side, hardness in ((present, -looks), (~present, looks)):
                share = (np.argsort(np.argsort(hardness[side])) + 0.5) ** 2
                chances[side, concept] *= share / share.mean()
    return chances.clip(max=1)


def as_perceived(truth: Bools, chances: Floats | float, seed: int = 0) -> Bools:
    """The labels that an annotator who errs gives at a first look."""
    return truth ^ (np.random.default_rng([seed, 1]).random(truth.shape) < chances)


class SimulatedAnnotator:
    """Answers from true labels (images, concepts). With `chances`, every look may err anew."""

    def __init__(self, truth: Bools, chances: Floats | None = None) -> None:
        self._truth, self._chances, self._rng = truth, chances, np.random.default_rng(0)
        self._perceived = truth if chances is None else as_perceived(truth, chances)

    def answer(self, task: Task) -> Answer:
        answer = answer_from(self._perceived, task)
        if self._chances is not None and isinstance(task, BrowseTask):
            cells = list(task.images), task.concept
            errs = self._rng.random(len(task.images)) < self._chances[cells]
            self._perceived[cells] = self._truth[cells] ^ errs
        return answer


def annotate(policy: Policy, truth: Bools) -> Iterator[Answer]:
    """Do a policy's tasks one at a time, and yield each answer once the policy has it."""
    for task in iter(policy.next_task, None):
        answer = answer_from(truth, task)
        policy.tell(answer)
        yield answer


@dataclass(frozen=True)
class ActionLog:
    """Everything that an annotator did, in order. Each attribute has shape (actions,).

    An action is one image browsed or one keyword typed. An image that is tagged with nothing
    new has one action, with `NO_CONCEPT`. No image is tagged twice. Tasks are numbered from 0.
    """

    task: Ints
    tagged: Bools
    image: Ints
    concept: Ints
    present: Bools

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> "ActionLog":
        """Spell answers out as actions."""
        actions = [np.empty((5, 0), np.int32), *starmap(_actions, enumerate(answers))]
        task, tagged, image, concept, present = np.concatenate(actions, axis=1)
        return cls(task, tagged.astype(bool), image, concept, present.astype(bool))

    def seconds(self, timings: Timings) -> Floats:
        """Return the time of each action. An image's first tag action includes taking it in."""
        browsing = np.where(self.present, timings.t_p, timings.t_n)
        seconds = np.where(self.tagged, self.present * timings.t_f, browsing).astype(float)
        tags = np.flatnonzero(self.tagged)
        _, first = np.unique(self.image[tags], return_index=True)
        seconds[tags[first]] += timings.t_s
        return seconds

    def work(self) -> Work:
        """Count the actions of each kind."""
        typed, hits = (int((self.present & side).sum()) for side in (self.tagged, ~self.tagged))
        tagged = len(np.unique(self.image[self.tagged]))
        return Work(typed, tagged, hits, int((~self.tagged).sum()) - hits)

    def hours(self, timings: Timings) -> float:
        """Return the total time."""
        return float(self.seconds(timings).sum()) / SECONDS_PER_HOUR


def _actions(number: int, answer: Answer) -> Ints:
    """Return (5, actions), with a row for each attribute of `ActionLog`."""
    task, present = answer.task, set(answer.present)
    columns: tuple[int | Sequence[int], ...]
    if isinstance(task, BrowseTask):
        count = len(task.images)
        columns = (False, task.images, task.concept, [image in present for image in task.images])
    else:
        typed = sorted(present.difference(task.known))
        count = max(len(typed), 1)
        columns = (True, task.image, typed or NO_CONCEPT, bool(typed))
    actions = np.empty((5, count), dtype=np.int32)
    for row, values in enumerate((number, *columns)):
        actions[row] = values
    return actions


def simulate(policy: Policy, truth: Bools) -> ActionLog:
    """Run a policy to its end against the (images, concepts) matrix of true labels."""
    return ActionLog.of(annotate(policy, truth))
