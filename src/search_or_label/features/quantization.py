"""Turning a vision transformer into int8, by SmoothQuant (Xiao et al. 2023).

Only the dense layers of its blocks are rounded, which are nearly all of the work. The patches'
embedding, attention, the norms and the head are sensitive, and stay in floating point.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from matplotlib.cbook import get_sample_data
from PIL import Image
from sklearn.datasets import load_sample_images

from search_or_label.arrays import Floats, Pixels
from search_or_label.errors import StudyError
from search_or_label.features.embedder import square
from search_or_label.features.embedding import ImageTower
from search_or_label.features.int8 import import_openvino

openvino = import_openvino()
ops = openvino.opset13

_CALIBRATION_VIEWS = 12
_MIGRATION = 0.7
"""SmoothQuant's alpha: how much of a channel's range moves from the activations to the weights."""
_USUAL_RANGE = 0.9
"""No channel is taken to be quieter than this quantile of them.

Most channels of a hidden layer fire for few things, which the calibration photos may not show.
Fitted to those photos alone, they would be clipped on all others.
"""


def quantized_model(folder: Path, size: int | None, weight_bits: int) -> Any:
    model = traced_model(folder, size)
    if not (layers := _dense_layers(model)):
        raise StudyError(f"The model in {folder} has no form in int8. Name another `precision`.")
    views = _calibration_views(model.input().shape[1])
    for readers, (low, high) in zip(layers, _ranges(model, layers, views), strict=True):
        _quantize(readers, low, high, 2 ** (weight_bits - 1) - 1)
    model.validate_nodes_and_infer_types()
    return model


def traced_model(folder: Path, size: int | None) -> Any:
    """The image tower as an OpenVINO graph in float32, for one photo at a time."""
    pretrained = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
    tower = ImageTower(pretrained, folder, size).eval()
    example = torch.zeros(1, tower.side, tower.side, 3, dtype=torch.uint8)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        shape = [(example.shape, openvino.Type.u8)]
        return openvino.convert_model(tower, example_input=example, input=shape)


def _calibration_views(side: int) -> Iterator[Pixels]:
    """Parts of three photos that come with the libraries, so that no study's own play a part."""
    portrait = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False))
    photos = [*load_sample_images().images, np.asarray(portrait)]
    rng = np.random.default_rng(0)
    for view in range(_CALIBRATION_VIEWS):
        repeat, photo = view // len(photos), photos[view % len(photos)]
        share = rng.uniform(0.3, 1) if repeat else 1
        height, width = int(photo.shape[0] * share), int(photo.shape[1] * share)
        top, left = rng.integers(len(photo) - height + 1), rng.integers(photo.shape[1] - width + 1)
        crop = photo[top : top + height, left : left + width]
        yield square(np.fliplr(crop) if repeat % 2 else crop, side)


def _dense_layers(model: Any) -> list[list[Any]]:
    """The dense layers, grouped by what they read: query, key and value share their input."""
    readers = defaultdict(list)
    for node in model.get_ordered_ops():
        if node.get_type_name() == "MatMul" and ".encoder." in node.get_friendly_name():
            activations, weights = (node.input_value(side).get_node() for side in (0, 1))
            if weights.get_type_name() == "Constant" and node.get_attributes()["transpose_b"]:
                readers[activations.get_instance_id()].append(node)
    return list(readers.values())


def _ranges(
    model: Any, layers: Sequence[Sequence[Any]], views: Iterator[Pixels]
) -> Iterator[tuple[Floats, Floats]]:
    """The lowest and highest value of each channel that each group of layers reads."""
    probes = [
        reduce(readers[0].input_value(0), np.array([0, 1])).output(0)
        for readers in layers
        for reduce in (ops.reduce_min, ops.reduce_max)
    ]
    probed = openvino.Core().compile_model(
        openvino.Model(probes, model.get_parameters()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    seen = list(zip(*(probed(view[None]).values() for view in views), strict=True))
    for lows, highs in zip(seen[::2], seen[1::2], strict=True):
        yield np.min(lows, axis=0), np.max(highs, axis=0)


def _quantize(readers: Sequence[Any], low: Floats, high: Floats, largest_weight: int) -> None:
    matrices = [node.input_value(1).get_node().data for node in readers]
    reach = np.maximum(-low, high)
    reach = reach.clip(min=np.quantile(reach, _USUAL_RANGE))
    weight_reach = np.abs(np.vstack(matrices)).max(axis=0).clip(min=1e-5)
    smoothing = (reach**_MIGRATION / weight_reach ** (1 - _MIGRATION)).astype(np.float32)

    # One of the 256 levels must be zero exactly, as most of a hidden layer is.
    step = ((high / smoothing).max() - (low / smoothing).min()) / 255
    lowest = np.round((low / smoothing).min() / step) * step
    limits = np.float32(lowest), np.float32(lowest + 255 * step)
    smoothed = ops.multiply(readers[0].input_value(0), 1 / smoothing[None, None])
    rounded = ops.fake_quantize(smoothed, *limits, *limits, 256)

    for node, matrix in zip(readers, matrices, strict=True):
        weights = matrix * smoothing
        scales = (np.abs(weights).max(axis=1, keepdims=True) / largest_weight).clip(min=1e-12)
        integers = ops.constant(np.round(weights / scales).astype(np.int8))
        restored = ops.multiply(ops.convert(integers, openvino.Type.f32), scales)
        node.input(0).replace_source_output(rounded.output(0))
        node.input(1).replace_source_output(restored.output(0))
