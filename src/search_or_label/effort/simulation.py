"""A simulated annotator who answers from complete labels, and the log of its actions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from search_or_label.arrays import Bools, Floats, Ints
from search_or_label.effort.policy import Answer, BrowseTask, Policy, Task
from search_or_label.effort.timing import SECONDS_PER_HOUR, Timings

NO_CONCEPT = -1
"""Stands for the concept in the one action of an image that was tagged with nothing new."""


def answer_from(truth: Bools, task: Task) -> Answer:
    """Answer a task without error from the (images, concepts) matrix of true labels."""
    if isinstance(task, BrowseTask):
        return Answer(task, [image for image in task.images if truth[image, task.concept]])
    return Answer(task, np.flatnonzero(truth[task.image]).tolist())


def annotate(policy: Policy, truth: Bools) -> Iterator[Answer]:
    """Do a policy's tasks one at a time, and yield each answer once the policy has it."""
    while (task := policy.next_task()) is not None:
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
