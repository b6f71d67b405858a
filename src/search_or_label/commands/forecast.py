"""How long a first run should take, from a moment of the same work on this machine.

Work is timed on one core in processor time, which other programs do not inflate.
"""

import time
import timeit
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from search_or_label.features import hardware
from search_or_label.features.pace import measured_pace, speed_up, usual_pace
from search_or_label.features.spaces import classic_space
from search_or_label.features.weights import precision_and_size
from search_or_label.labels.labels_file import concepts_in
from search_or_label.settings.inputs import DEFAULT_MODELS, Space
from search_or_label.study.user_files import UserFiles
from search_or_label.workflow.workload import DOWNLOADING, EMBEDDING, Work, Workload, web_files

CLASSIC = ("color", "texture", "edge")

_LAYERS, _OWN_SIZE = 12, 224
# The width of each default model's transformer, and the side of its patches.
_SHAPES = {"dinov2": (384, 14), "siglip": (768, 16)}
_USUAL_CLASSIC_SECONDS = 0.0052
"""What the machine of `Workload` takes for one picture's classic features."""
_SECONDS_TO_START, _SECONDS_TO_LOAD_A_MODEL = 4, 3
_ONCE = ("build_catalogue", "measure_models", "assess_tags", "recommend", "write_report")


class Forecast:
    """The time that a study's first run should take in any choice of spaces."""

    def __init__(self, files: UserFiles) -> None:
        web, photos = files.config.web, files.inventory.scan.photos
        self._photos, self._concepts = len(photos), len(files.concepts)
        # A concept that has only its name has no job of its own.
        tagged = sum(map(bool, files.rough_tags[0].values()))
        self._with_free_sources = self._concepts if web else tagged
        labelled = [] if files.label_table is None else concepts_in(files.label_table)
        self._with_labels = min(len(labelled), self._concepts)
        self._downloads = (
            [web_files(web.max_results)] * (self._concepts + 1) if web and web.downloads else []
        )
        self._shards = [
            *([photos[image] for image in shard.images] for shard in files.shards.values()),
            *(list(found.photos.values()) for found in files.web_scans.values()),
            *self._downloads,
        ]
        self._slowness = _classic_seconds() / _USUAL_CLASSIC_SECONDS

    def seconds(self, spaces: Sequence[str]) -> float:
        paces = {space: _embedding_pace(space) for space in spaces if space in DEFAULT_MODELS}
        load = Workload(self._photos, self._concepts, paces)
        rules = [*_ONCE, *["fit_basis"] * len(spaces)]
        if "siglip" in spaces:
            rules.append("embed_names")
        free = ["compute_predictors", *["train_free_models"] * len(spaces)]
        rules += free * self._with_free_sources + ["train_models"] * len(spaces) * self._with_labels
        jobs = [
            Work("", _SECONDS_TO_START + _SECONDS_TO_LOAD_A_MODEL * len(paces), is_alone=True),
            *map(load.on_collection, rules),
            *(load.on_files("prepare", files) for files in self._shards),
            *(load.on_files(DOWNLOADING, files) for files in self._downloads),
            *(
                load.on_files(EMBEDDING if space in paces else "extract_features", files, space)
                for space, files in product(spaces, self._shards)
            ),
        ]
        return sum(
            job.seconds
            * (1 if job.has_its_own_pace else self._slowness)
            / (1 if job.is_alone else hardware.cores())
            for job in jobs
        )


def _classic_seconds() -> float:
    picture = np.random.default_rng(0).integers(0, 256, (192, 256, 3), dtype=np.uint8)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        return _least_seconds(lambda: [classic_space(name).extract(picture) for name in CLASSIC])


@cache
def _embedding_pace(space: str) -> float:
    """Of a model that has never run here, one layer is timed, which needs no weights."""
    precision, size = precision_and_size(Space.model_validate(space))
    plan = {"model": DEFAULT_MODELS[space], "precision": precision, "size": size}
    if (measured := measured_pace(plan)) or hardware.device() != "cpu":
        return measured or usual_pace(plan)
    import torch

    (width, patch), threads = _SHAPES[space], torch.get_num_threads()
    layer = torch.nn.TransformerEncoderLayer(
        width, width // 64, 4 * width, activation="gelu", batch_first=True
    ).eval()
    batch = torch.randn(4, ((size or _OWN_SIZE) // patch) ** 2, width)
    torch.set_num_threads(1)
    with torch.inference_mode():
        seconds = _least_seconds(lambda: layer(batch))
    torch.set_num_threads(threads)
    return seconds * _LAYERS / len(batch) / speed_up(plan)


def _least_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=5))
