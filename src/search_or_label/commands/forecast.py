"""How long a first run should take, from a few seconds of the same work on this machine.

Work is timed on one core in processor time, which other programs do not inflate.
"""

import os
import time
import timeit
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from search_or_label.features.decoding import UnreadablePhotoError, decode
from search_or_label.features.spaces import CLASSIC_SPACES, classic_space
from search_or_label.features.weights import precision_and_size
from search_or_label.project.inputs import Inputs
from search_or_label.study.config.inputs import Space

CLASSIC = ("color", "texture", "edge")

_PHOTOS_TIMED = 12
_LAYERS = 12
_OWN_SIZE = 224
# The width of each default model's transformer, and the side of its patches.
_SHAPES = {"dinov2": (384, 14), "siglip": (768, 16)}
_DOWNLOADS_A_SECOND = 8
# The rest is counted in the time that this machine takes to extract one photo's classic features.
_START, _LOADING_A_MODEL, _TRAINING_ON_A_PHOTO, _JOBS_OF_A_CONCEPT = 3000, 1200, 0.05, 300


class Forecast:
    def __init__(self, inputs: Inputs) -> None:
        config, concepts, web = inputs.config, inputs.concepts, inputs.config.web
        files = [inputs.project.root / file.path for file in inputs.library.scan.photos.values()]
        self._photos, self._concepts = len(files), len(concepts)
        self._downloads = web.max_results * (len(concepts) + 1) if web and web.downloads else 0
        in_folder = inputs.web_scans
        self._web_images = self._downloads + sum(len(found.photos) for found in in_folder.values())
        self._shards = -(-len(files) // config.shard_size) + (len(concepts) + 1) * bool(web)
        self._time_classic_work(files[:: max(1, len(files) // _PHOTOS_TIMED)][:_PHOTOS_TIMED])

    def seconds(self, spaces: Sequence[str]) -> float:
        unit = sum(self._extracting[space] for space in CLASSIC)
        pictures = self._photos + self._web_images
        deep = [space for space in spaces if space in _SHAPES]
        training = _JOBS_OF_A_CONCEPT + _TRAINING_ON_A_PHOTO * self._photos
        on_one_core = (
            self._photos * self._decoding
            + pictures * sum(self._extracting.get(space, 0) for space in spaces)
            + unit * training * self._concepts * len(spaces)
        )
        return (
            unit * (_START + _LOADING_A_MODEL * self._shards * len(deep))
            + on_one_core / _cores()
            + pictures * sum(map(_embedding_seconds, deep))
            + self._downloads / _DOWNLOADS_A_SECOND
        )

    def _time_classic_work(self, files: list[Path]) -> None:
        cv2.setNumThreads(1)
        pictures, start = [], time.process_time()
        for file in files:
            with suppress(UnreadablePhotoError):
                pictures.append(decode(file))
        self._decoding = (time.process_time() - start) / len(files)
        picture = pictures[0] if pictures else np.zeros((192, 256, 3), np.uint8)
        with threadpool_limits(1):
            self._extracting = {
                space: _least_seconds(partial(classic_space(space).extract, picture))
                for space in CLASSIC_SPACES
            }


@cache
def _embedding_seconds(space: str) -> float:
    """Time one layer of the model's shape, which needs no weights to be fetched."""
    import torch

    (width, patch), has_gpu = _SHAPES[space], torch.cuda.is_available()
    precision, size = precision_and_size(Space.model_validate(space))
    where = {"device": "cuda" if has_gpu else "cpu", "dtype": getattr(torch, precision)}
    layer = torch.nn.TransformerEncoderLayer(
        width, width // 64, 4 * width, activation="gelu", batch_first=True, **where
    ).eval()
    batch = torch.randn(8, ((size or _OWN_SIZE) // patch) ** 2, width, **where)
    cores = min(torch.get_num_threads(), _cores())
    torch.set_num_threads(1)
    with torch.inference_mode():
        clock = time.perf_counter if has_gpu else time.process_time
        seconds = _least_seconds(lambda: layer(batch).sum().item(), clock)
    torch.set_num_threads(cores)
    return seconds * _LAYERS / len(batch) / (1 if has_gpu else cores)


def _least_seconds(
    work: Callable[[], object], clock: Callable[[], float] = time.process_time
) -> float:
    return min(timeit.repeat(work, timer=clock, number=1, repeat=3))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
