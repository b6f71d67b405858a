"""`--goal complete`: have a person check every label of every photo."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from search_or_label.arrays import NOT_JUDGED, PRESENT, Bools, Floats, Ints
from search_or_label.asking.tasks import Answer, BrowseTask, TagTask, Task
from search_or_label.labels.labels import Labels
from search_or_label.labels.stacks import one_per_stack, with_stacks
from search_or_label.labels.timing import browsing_seconds, tagging_seconds
from search_or_label.papers.yan.forecast import FEWEST_PHOTOS, forecast_from_sample
from search_or_label.papers.yan.job import Job, join_features
from search_or_label.papers.yan.keyword_model import keyword_frequencies
from search_or_label.papers.yan.methods import METHODS
from search_or_label.papers.yan.policy import Policy
from search_or_label.study.snapshot import Snapshot
from search_or_label.workbench.goal import Goal, Standing
from search_or_label.workbench.questions import Assignment, is_answered

_LARGEST_SAMPLE = 320


class CompleteGoal(Goal):
    """Runs one of the methods of Yan et al., and tells it of every change of the labels."""

    name = "complete"
    purposes = ("complete",)

    def __init__(self, method: str) -> None:
        self.method = method
        self._running: tuple[Job, Policy] | None = None
        self._told: dict[int, str] = {}
        """The digest of each concept's labels, as the policy knows them."""
        self._answered: Bools | None = None
        self._asked: Bools = np.zeros(0, dtype=bool)
        """The photos that the policy deals with."""
        self._forecast_from = 0
        self._efficiency = 1.0
        """The method's forecast time as a share of the simple method's."""

    def propose(
        self, snapshot: Snapshot, reserved: Sequence[Task], concept: int | None = None
    ) -> list[Assignment]:
        answered = np.array([settled.answered for settled in snapshot.labels])
        # A policy cannot be told that an answer has been taken back.
        if self._answered is not None and (self._answered & ~answered).any():
            self._running, self._told = None, {}
        self._answered = answered
        job, policy = self._up_to_date(snapshot, reserved)
        if concept is not None:
            page = _page_of(concept, job, snapshot, reserved)
            return [Assignment(page, "complete")] if page.images else []
        task = policy.next_task()
        if not (task or reserved or snapshot.labels.finished[snapshot.library.described].all()):
            # The photo that stood for a burst was corrected alone, so another takes its place.
            self._running, self._told = None, {}
            task = self._up_to_date(snapshot, reserved)[1].next_task()
        return [Assignment(task, "complete")] if task else []

    def _up_to_date(self, snapshot: Snapshot, reserved: Sequence[Task]) -> tuple[Job, Policy]:
        job, policy = self._running = self._running or self._start(snapshot)
        job.timings = snapshot.tags.timings
        self._catch_up(policy, snapshot.labels, reserved)
        self._forecast_if_due(job, snapshot.labels)
        return job, policy

    def standing(self, snapshot: Snapshot) -> Standing:
        labels, timings = snapshot.labels, snapshot.tags.timings
        described = _one_of_each_stack(snapshot)
        photos, finished = int(described.sum()), int(labels.finished[described].sum())
        open_cells = np.array([np.sum(described & ~settled.answered) for settled in labels])
        positives = float(open_cells @ _frequencies(labels))
        left = self._simple(
            tagging_seconds(photos - finished, positives, timings),
            browsing_seconds(float(open_cells.sum()), positives, timings),
        )
        tasks = [task for task in snapshot.record.tasks.values() if task.purpose == "complete"]
        in_file = np.all([settled.listed != NOT_JUDGED for settled in labels], axis=0)
        by_hand = finished - int(in_file[described].sum())
        by_tagging = tagging_seconds(by_hand, sum(task.hits for task in tasks), timings)
        saved = by_tagging - snapshot.record.seconds_spent(self.purposes)
        return Standing(
            share_done=float(1 - open_cells.mean() / photos),
            seconds_left=left * self._efficiency,
            seconds_saved=None if self.method == "tag" else saved,
        )

    def _start(self, snapshot: Snapshot) -> tuple[Job, Policy]:
        collection, config, library = snapshot.collection, snapshot.config, snapshot.library
        frames = library.frames.first.clip(min=0)
        features = join_features([space.features[frames] for space in collection.spaces])
        job = Job(features, len(collection.concepts), seed=config.seed)
        job.page_size, job.relations = config.labelling.page_size, collection.relations
        policy = METHODS[self.method](job)
        self._asked = _one_of_each_stack(snapshot)
        policy.cells.open[~self._asked] = False
        for photo in np.flatnonzero(snapshot.labels.finished & self._asked).tolist():
            policy.tell(_answer_to(TagTask(photo), snapshot.labels))
        return job, policy

    def _catch_up(self, policy: Policy, labels: Labels, reserved: Sequence[Task]) -> None:
        """Tell it the answers to its own tasks, and then whatever else has changed."""
        for task in sorted(policy.outstanding.difference(reserved), key=repr):
            if is_answered(task, labels):
                policy.forget(task)
                policy.tell(_answer_to(task, labels))
        for task in set(reserved) - policy.outstanding:
            policy.hand_out(task)
        cells = policy.cells
        for concept, settled in enumerate(labels):
            if self._told.get(concept) == settled.digest:
                continue
            self._told[concept] = settled.digest
            known = np.where(cells.judged[:, concept], cells.present[:, concept], NOT_JUDGED)
            is_news = ~cells.answered[:, concept] | (known != settled.states)
            if photos := np.flatnonzero(
                is_news & self._asked & settled.answered & ~settled.implied
            ).tolist():
                policy.tell(_answer_to(BrowseTask(concept, tuple(photos)), labels))

    def _simple(self, tagging: float, browsing: float) -> float:
        """Of two costs, that of the simple method which this one is or falls back on."""
        return {"browse": browsing, "hybrid": min(tagging, browsing)}.get(self.method, tagging)

    def _forecast_if_due(self, job: Job, labels: Labels) -> None:
        """Finished photos are a fair sample, as the methods take them up in a random order."""
        if self.method in ("tag", "browse") or 2 * self._forecast_from > _LARGEST_SAMPLE:
            return
        order = job.order()
        sample = order[(labels.finished & self._asked)[order]][:_LARGEST_SAMPLE]
        if len(sample) >= max(FEWEST_PHOTOS, 2 * self._forecast_from):
            self._forecast_from = len(sample)
            truth = np.column_stack([settled.states[sample] == PRESENT for settled in labels])
            # A forecast simulates for seconds, in which tasks must keep coming.
            threading.Thread(target=self._forecast, args=(job, sample, truth), daemon=True).start()

    def _forecast(self, job: Job, sample: Ints, truth: Bools) -> None:
        forecasts = forecast_from_sample(
            replace(job, features=job.features[sample]), truth, job.images
        )
        simple = self._simple(forecasts["tag"].hours, forecasts["browse"].hours)
        self._efficiency = forecasts[self.method].hours / simple


def _one_of_each_stack(snapshot: Snapshot) -> Bools:
    """An answer counts for a whole stack, and a photo that no run has read cannot be shown."""
    stacks, described = snapshot.library.finder.stacks, snapshot.library.described
    return one_per_stack(stacks, described & ~snapshot.labels.finished, described)


def _page_of(concept: int, job: Job, snapshot: Snapshot, reserved: Sequence[Task]) -> BrowseTask:
    """One concept's next photos. The policy hears of the page once it is reserved."""
    library, order = snapshot.library, job.order()
    in_hand, stacks = np.zeros(len(library), dtype=bool), library.finder.stacks
    for task in reserved:
        if isinstance(task, TagTask):
            in_hand[task.image] = True
        elif task.concept == concept:
            in_hand[list(task.images)] = True
    is_free = library.described & ~(
        snapshot.labels[concept].answered | with_stacks(in_hand, stacks)
    )
    photos = order[one_per_stack(stacks, is_free)[order]][: job.page_size]
    return BrowseTask(concept, tuple(photos.tolist()))


def _answer_to(task: Task, labels: Labels) -> Answer:
    """The labels of a task's cells, as a policy takes them. It derives implied ones by itself."""
    if isinstance(task, BrowseTask):
        settled, asked = labels[task.concept], np.array(task.images)
        asked = asked[~settled.implied[asked]]
        task, states = BrowseTask(task.concept, tuple(asked.tolist())), settled.states[asked]
    else:
        asked = np.arange(len(labels))
        states = np.array([settled.states[task.image] for settled in labels])
    return Answer(task, asked[states == PRESENT].tolist(), asked[states == NOT_JUDGED].tolist())


def _frequencies(labels: Labels) -> Floats:
    """Each concept's share of the finished photos. Until there are some, any judgement must do."""
    finished = np.flatnonzero(one_per_stack(labels.finder.stacks, labels.finished))
    if len(finished) < FEWEST_PHOTOS:
        counts = [(settled.found, settled.seen) for settled in labels]
    else:
        counts = [
            (np.sum(settled.states[finished] == PRESENT), len(finished)) for settled in labels
        ]
    return keyword_frequencies(*np.transpose(counts))
