"""Pretrained models in 8-bit integers, run by OpenVINO. Only their conversion needs PyTorch."""

import queue
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from search_or_label.arrays import Floats, Pixels
from search_or_label.cache import digest
from search_or_label.errors import StudyError
from search_or_label.features import hardware
from search_or_label.features.embedder import Embedder, in_threads, pooled, square
from search_or_label.features.weights import gives_tokens, model_files
from search_or_label.files import cache_folder, written_whole
from search_or_label.locking import lock
from search_or_label.settings.inputs import Device

RECIPE = 2
"""Raise it when `quantization` gives another model; `EMBEDDING_VERSION` too, for other vectors."""


def import_openvino() -> ModuleType:
    """Import OpenVINO without its telemetry, for which it has a stub."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        import openvino
    except ImportError as error:
        cure = "Run `make deep`, or name another precision."
        raise StudyError(f"`precision: int8` needs OpenVINO ({error}). {cure}") from error
    return openvino


def converted_model(folder: Path, size: int | None) -> Path:
    """Where the cache keeps a model's int8 form, whether or not it is there yet."""
    files = model_files(folder)
    weights = [stamp for name, stamp in files.items() if name.endswith(".safetensors")]
    key = digest([RECIPE, str(folder), weights, size, _weight_bits()])
    return cache_folder() / f"int8/{key}.xml"


def convert_once(folder: Path, size: int | None) -> Path:
    path = converted_model(folder, size)
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("a") as turn:
        lock(turn.fileno())
        if not path.exists():
            openvino = import_openvino()
            from search_or_label.features.quantization import quantized_model

            model = quantized_model(folder, size, _weight_bits())
            # The graph comes into place last, so one that is there has its weights.
            with (
                written_whole(path, ".xml") as graph,
                written_whole(path.with_suffix(".bin")) as weights,
            ):
                openvino.serialize(model, graph, weights)
    return path


class Int8Embedder(Embedder):
    """A model in int8. Each core takes one photo, which is faster than sharing a batch."""

    def __init__(self, folder: Path, size: int | None, device_for_text: Device) -> None:
        self._folder, self._size, self._device = folder, size, device_for_text

    def each_embedding(self, photos: Iterable[Pixels | bytes]) -> Iterator[Floats]:
        (idle, side), are_tokens = self._requests, gives_tokens(self._folder)

        def embed(photo: Pixels | bytes) -> Floats:
            pixels, request = square(photo, side), idle.get()
            try:
                output = request.infer(pixels[None])[0]
            finally:
                idle.put(request)
            return pooled(output, are_tokens)[0]

        with threadpool_limits(1, "blas"):
            yield from in_threads(embed, photos, ahead=4 * hardware.threads())

    def embed_names(self, names: Sequence[str]) -> Floats:
        return self._in_floats.embed_names(names)

    @cached_property
    def _requests(self) -> tuple["queue.SimpleQueue[Any]", int]:
        settings = {
            "NUM_STREAMS": hardware.threads(),
            "INFERENCE_NUM_THREADS": hardware.threads(),
            # Jobs that run side by side would all be pinned to the same cores.
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": "bf16" if hardware.has_bfloat16() else "f32",
        }
        path = convert_once(self._folder, self._size)
        try:
            model = import_openvino().Core().compile_model(path, "CPU", settings)
        except RuntimeError as error:
            raise StudyError(f"{path} is damaged. Delete it, and run again.") from error
        idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(hardware.threads() + 1):
            request = model.create_infer_request()
            idle.put(request)
        # OpenVINO's binding sets itself up in its first call, and deadlocks if two threads make it.
        request.infer(np.zeros(model.input().shape, np.uint8))
        return idle, model.input().shape[1]

    @cached_property
    def _in_floats(self) -> Embedder:
        from search_or_label.features.embedding import FloatEmbedder

        # As stored, the weights are only mapped, and most of a large vocabulary is never read.
        return FloatEmbedder(self._folder, "float32", None, self._device)


def _weight_bits() -> int:
    """The bits that a weight may use.

    Without VNNI, pairs of products are added in 16 bits, which 8-bit weights would overflow.
    """
    return 7 if hardware.instructions() in {"other", "AVX2", "AVX-512"} else 8
