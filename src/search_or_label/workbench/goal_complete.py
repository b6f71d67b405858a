"""`--goal complete`: have a person check every label of every photo."""

import threading
from dataclasses import replace

import numpy as np

from search_or_label.arrays import PRESENT, Floats, Ints
from search_or_label.asking.tasks import BrowseTask
from search_or_label.labels.timing import Timings, browsing_seconds, tagging_seconds
from search_or_label.papers.yan.forecast import FEWEST_PHOTOS, forecast_from_sample
from search_or_label.papers.yan.job import Job, join_features
from search_or_label.papers.yan.keyword_model import keyword_frequencies
from search_or_label.papers.yan.methods import METHODS
from search_or_label.workbench.collection import Collection
from search_or_label.workbench.goal import Goal, Spent, Standing
from search_or_label.workbench.live_labels import LiveLabels
from search_or_label.workbench.questions import Assignment

_LARGEST_SAMPLE = 320


class CompleteGoal(Goal):
    """Runs one of the methods that the simulations compare."""

    name = "complete"
    purposes = ("complete",)

    def __init__(self, method: str, collection: Collection, live: LiveLabels) -> None:
        catalogue, config = collection.run.catalogue, collection.config
        spaces = map(catalogue.features, collection.run.study.space_names)
        features = join_features([space[np.arange(len(catalogue))] for space in spaces])
        job = Job(features, len(collection.concepts), seed=config.seed)
        job.page_size, job.relations = config.labelling.page_size, collection.relations
        self.method, self._job, self._live = method, job, live
        self._order = job.order()
        self._sample_size = 0
        self._efficiency = 1.0
        """The method's forecast time as a share of the simple method's."""
        self.policy = METHODS[method](job)
        for answer in live.history(by_photo=True):
            self.policy.tell(answer)
        self._frequencies = self._count_keywords(self._sample())

    def propose(self) -> Assignment | None:
        task = self.policy.next_task()
        return None if task is None else Assignment(task, "complete")

    def page_of(self, concept: int) -> Assignment | None:
        photos = self._order[self.policy.cells.open[self._order, concept]][: self._job.page_size]
        if not len(photos):
            return None
        self.policy.hand_out(page := BrowseTask(concept, tuple(photos.tolist())))
        return Assignment(page, "complete")

    def retime(self, timings: Timings) -> None:
        self._job.timings = timings

    def take_stock(self) -> bool:
        sample = self._sample()
        self._frequencies = self._count_keywords(sample)
        sample = sample[:_LARGEST_SAMPLE]
        learns = self.method not in ("tag", "browse")
        if learns and len(sample) >= max(FEWEST_PHOTOS, 2 * self._sample_size):
            self._sample_size = len(sample)
            # A forecast simulates for seconds, in which the planner must be free to plan.
            threading.Thread(target=self._forecast, args=(sample,), daemon=True).start()
        return False

    def standing(self, spent: Spent) -> Standing:
        live, timings = self._live, self._job.timings
        finished = int(live.finished.sum())
        open_cells = self._job.images - live.seen
        positives = float(open_cells @ self._frequencies)
        left = self._simple(
            tagging_seconds(self._job.images - finished, positives, timings),
            browsing_seconds(float(open_cells.sum()), positives, timings),
        )
        by_tagging = tagging_seconds(finished - live.finished_in_file, spent.hits, timings)
        return Standing(
            share_done=float(live.seen.mean() / self._job.images),
            seconds_left=left * self._efficiency,
            seconds_saved=None if self.method == "tag" else by_tagging - spent.seconds,
        )

    def _simple(self, tagging: float, browsing: float) -> float:
        """Of two costs, that of the simple method which this one is or falls back on."""
        return {"browse": browsing, "hybrid": min(tagging, browsing)}.get(self.method, tagging)

    def _sample(self) -> Ints:
        """The finished photos, in the random order in which the methods take them up."""
        return self._order[self._live.finished[self._order]]

    def _count_keywords(self, sample: Ints) -> Floats:
        """Finished photos are a fair sample. Until there are some, any judgement must do."""
        if len(sample) < FEWEST_PHOTOS:
            return keyword_frequencies(self._live.found, self._live.seen)
        found = (self._live.labels[:, sample[: 10 * _LARGEST_SAMPLE]] == PRESENT).sum(axis=1)
        judged = np.full_like(found, min(len(sample), 10 * _LARGEST_SAMPLE))
        return keyword_frequencies(found, judged)

    def _forecast(self, sample: Ints) -> None:
        job = replace(self._job, features=self._job.features[sample])
        labels = self._live.labels[:, sample].T == PRESENT
        forecasts = forecast_from_sample(job, labels, self._job.images)
        simple = self._simple(forecasts["tag"].hours, forecasts["browse"].hours)
        self._efficiency = forecasts[self.method].hours / simple
