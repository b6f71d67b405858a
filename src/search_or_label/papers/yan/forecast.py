"""How long complete labels will take by each method, said before the work is done.

Tagging and browsing follow from the number of concepts a photo. A hybrid method costs what it
would with a perfect model, plus an excess that shrinks as it learns. The excess is measured by
simulating the method on the sample, and carried on to the full size by a power law.
"""

import math
from dataclasses import astuple, dataclass, replace

import numpy as np

from search_or_label.arrays import Bools, Floats
from search_or_label.labels.timing import (
    SECONDS_PER_HOUR,
    Timings,
    browsing_seconds,
    tagging_seconds,
)
from search_or_label.papers.yan.job import Job
from search_or_label.papers.yan.methods import METHODS
from search_or_label.papers.yan.simulation import simulate

FEWEST_PHOTOS = 20
"""A labelled sample that is smaller than this says less than rough tags do."""
LABELS_PER_TAG = (1.5, 0.5, 4.0)
"""Expected, low and high: rough tags may be wrong half of the time, or miss three in four."""
CONCEPTS_PER_PHOTO = (1.5, 0.3, 4.5)
"""Expected, low and high, for a collection of which nothing is known."""

_ERRORS_IN_RANGE = 1.28
# The exponent of the power law, and its standard deviation between collections.
_LEARNING_RATES = {"hybrid": (0.12, 0.07), "hybrid_paper": (0.03, 0.04)}


@dataclass(frozen=True)
class Forecast:
    """The hours that a method is expected to take, and their 80% range."""

    hours: float
    low: float
    high: float


def forecast_from_sample(sample: Job, labels: Bools, photos: int) -> dict[str, Forecast]:
    """Forecast each method for `photos` photos, from (images, concepts) labels of a random few."""
    found = labels.sum(axis=1)[sample.order()].astype(float)
    forecasts = {}
    for method in METHODS:
        ideal = _ideal_seconds(method, found, sample.concepts, sample.timings)
        spent = ideal
        if _depends_on_learning(method, sample):
            spent = _simulated_seconds(method, sample, labels, photos)
        rate, spread = _LEARNING_RATES.get(method, (0, 0))
        forecasts[method] = _extrapolate(ideal, spent - ideal, photos, rate, spread)
    return _with_hybrid_capped(forecasts)


def forecast_from_tags(sample: Job, tags: Bools, photos: int) -> dict[str, Forecast]:
    """As `forecast_from_sample`, with a range that allows for wrong and missing tags."""
    ratios = np.minimum(LABELS_PER_TAG, tags.size / max(tags.sum(), 1))
    forecasts = {}
    for method, as_tagged in forecast_from_sample(sample, tags, photos).items():
        empty_photo = _ideal_seconds(method, np.zeros(1), sample.concepts, sample.timings)
        looking = _hours(photos * empty_photo)
        # The ratio is so uncertain that the sample's own range would add nothing to it.
        forecasts[method] = _spanning(looking + ratios * (as_tagged.hours - looking))
    return _with_hybrid_capped(forecasts)


def forecast_from_size(concepts: int, photos: int, timings: Timings) -> dict[str, Forecast]:
    """Forecast from `CONCEPTS_PER_PHOTO`, with a model that is between useless and perfect."""
    found = np.minimum(CONCEPTS_PER_PHOTO, np.multiply(concepts, (0.15, 0.03, 0.5)))
    ideal = {
        method: _hours(photos * _ideal_seconds(method, found, concepts, timings))
        for method in METHODS
    }
    useless = {"hybrid_paper": ideal["tag"], "hybrid": np.minimum(ideal["tag"], ideal["browse"])}
    uselessness = np.array([0.6, 0.2, 1.0])
    return {
        method: _spanning(best + uselessness * (useless.get(method, best) - best))
        for method, best in ideal.items()
    }


def _ideal_seconds(method: str, found: Floats, concepts: int, timings: Timings) -> Floats:
    """Return the time of photos with `found` concepts each, if a model could foresee them all."""
    browsing = browsing_seconds(concepts, found, timings)
    foreseen = timings.t_s + found * min(timings.t_p, timings.t_f)
    return {
        "tag": tagging_seconds(1, found, timings),
        "browse": browsing,
        "hybrid_paper": foreseen,
        "hybrid": np.minimum(foreseen, browsing),
    }[method]


def _depends_on_learning(method: str, job: Job) -> bool:
    only_browses = method == "hybrid" and job.timings.browsing_always_wins(job.concepts)
    return method in _LEARNING_RATES and not only_browses


def _simulated_seconds(method: str, sample: Job, labels: Bools, photos: int) -> Floats:
    """Return the time spent on each photo of the sample, in the order they were taken up."""
    # A sample holds fewer candidates than the collection, so fewer must set off browsing.
    batch_size = math.ceil(sample.paper.batch_size * min(sample.images / photos, 1))
    job = replace(sample, paper=sample.paper.model_copy(update={"batch_size": batch_size}))
    log = simulate(METHODS[method](job), labels)
    return np.bincount(log.image, log.seconds(job.timings), job.images).astype(float)[job.order()]


def _extrapolate(
    ideal: Floats, excess: Floats, photos: int, rate: float, spread: float
) -> Forecast:
    """Add the other photos' time to the sample's, each part of which has shape (sample,)."""
    size = min(len(ideal), photos)
    rest = photos - size
    # The first half is spent on learning how common each concept is, which happens only once.
    later = slice(len(ideal) // 2, None)
    growth = np.geomspace(len(ideal), len(ideal) + rest, 50) / (0.75 * len(ideal))
    decay, slow, fast = (
        np.average(growth**-exponent, weights=growth)
        for exponent in (rate, rate - spread, rate + spread)
    )
    steady = excess[later].mean()
    seconds = size * (ideal + excess).mean() + rest * (ideal.mean() + decay * steady)
    chance = math.hypot(_standard_error(ideal + decay * excess), decay * _standard_error(excess))
    margin = _ERRORS_IN_RANGE * rest * math.hypot(chance, steady * (slow - fast) / 2)
    return _spanning(_hours(np.array([seconds, max(seconds - margin, 0), seconds + margin])))


def _standard_error(values: Floats) -> float:
    return float(values.std()) / math.sqrt(max(len(values) - 1, 1))


def _with_hybrid_capped(forecasts: dict[str, Forecast]) -> dict[str, Forecast]:
    """Forecast the hybrid to take no longer than a simple method, on which it falls back."""
    rivals = [astuple(forecasts[method]) for method in ("tag", "browse", "hybrid")]
    return forecasts | {"hybrid": _spanning(np.min(rivals, axis=0))}


def _spanning(hours: Floats) -> Forecast:
    """Make a forecast of the first value, with a range that holds them all."""
    return Forecast(float(hours[0]), float(hours.min()), float(hours.max()))


def _hours(seconds: Floats) -> Floats:
    return seconds / SECONDS_PER_HOUR
