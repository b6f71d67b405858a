"""Describing photos from outside a collection exactly as a run described its own."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from search_or_label.arrays import Floats, Pixels
from search_or_label.errors import StudyError
from search_or_label.features import decoding, regions
from search_or_label.features.decoding import (
    WORKING_SIZE,
    UnreadablePhotoError,
    decode_frames,
    frame_of,
    to_jpeg,
)
from search_or_label.features.regions import Regions, Tiles, pack
from search_or_label.features.runtimes import open_embedder
from search_or_label.features.spaces import (
    CLASSIC_SPACES,
    classic_space,
    describe_copies,
    require_deep_extra,
)
from search_or_label.features.tiling import Tiler, Tiling
from search_or_label.features.weights import (
    EMBEDDING_VERSION,
    model_files,
    model_folder,
    model_source,
)
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.settings.inputs import Device

Picture: TypeAlias = str | os.PathLike[str] | Image.Image | Pixels
"""A picture file, a PIL image, or an array of 8-bit RGB."""


class FrameCopy(NamedTuple):
    """A frame's working copy, and a large picture of it if there are tiles to cut."""

    jpeg: bytes
    large: Pixels | None = None


class Described(NamedTuple):
    """Some frames in one space."""

    features: Floats
    regions: Regions | None = None


class Describer:
    """Holds the feature spaces of some models, with any pretrained model loaded.

    Each of `spaces` is its `fingerprint`, with its `name`, the version of the `decoder`, the
    `revision` of a model from the hub, and any `tiling`.

    Attributes:
        large_size: What `frame_copies` must be given for these spaces.
    """

    def __init__(self, spaces: Sequence[Mapping[str, Any]], device: Device = "auto") -> None:
        self._spaces = [_open_space(space, device) for space in spaces]
        sizes = (Tiling(**space["tiling"]).size for space in spaces if "tiling" in space)
        self.large_size = max(sizes, default=None)

    def describe(self, frames: Sequence[FrameCopy]) -> list[Described]:
        return [describe(frames) for describe in self._spaces]


def frame_copies(picture: Picture, large_size: int | None = None) -> list[FrameCopy]:
    """Those of a picture, or of each keyframe. Raises `UnreadablePhotoError`."""
    jpegs = map(to_jpeg, _frames(picture, WORKING_SIZE))
    large = _frames(picture, large_size) if large_size else ()
    return [FrameCopy(*pair) for pair in zip_longest(jpegs, large)]


def _frames(picture: Picture, size: int) -> list[Pixels]:
    if isinstance(picture, str | os.PathLike):
        return [frame.pixels for frame in decode_frames(Path(picture), size)]
    if isinstance(picture, np.ndarray):
        has_picture_shape = picture.ndim >= 2 and picture.shape[2:] in {(), (3,), (4,)}
        if picture.dtype != np.uint8 or not has_picture_shape:
            raise UnreadablePhotoError(
                f"an array must be uint8 (height, width, 3), not {picture.dtype} {picture.shape}"
            )
        picture = Image.fromarray(picture)
    if not isinstance(picture, Image.Image):
        raise UnreadablePhotoError(f"a {type(picture).__name__} is no path, PIL image or array")
    if not (picture.width and picture.height):
        raise UnreadablePhotoError("an empty picture")
    try:
        return [frame_of(picture.copy(), size).pixels]
    except AssertionError as error:
        raise UnreadablePhotoError("its file was closed before it was loaded") from error
    except (OSError, ValueError) as error:
        raise UnreadablePhotoError(f"cannot be read: {error}") from error


def require_describable(space: Mapping[str, Any]) -> None:
    """Refuse a space in which this release cannot make the same features of a new photo."""
    name = space["name"]
    if "file" in space:
        raise StudyError(f"The space '{name}' is a file, which has no new photos in it.")
    version = EMBEDDING_VERSION
    if "model" not in space:
        version = classic_space(name).VERSION if name in CLASSIC_SPACES else 0
    sizes = _sizes(space.get("files", {}))
    if sizes and not Path(space["model"]).is_dir():
        raise StudyError(
            f"The space '{name}' needs the model in {space['model']}, which is missing."
        )
    is_upgraded = (space["version"], space["decoder"]) != (version, decoding.VERSION)
    is_upgraded |= space.get("regions", regions.VERSION) != regions.VERSION
    if is_upgraded or (sizes and sizes != _sizes(model_files(Path(space["model"])))):
        raise StudyError(
            f"The space '{name}' has changed since its models were trained, by an upgrade or a new "
            "pretrained model. Do `search-or-label run` in their study, and export them again."
        )


def _sizes(files: Mapping[str, Sequence[int]]) -> dict[str, int]:
    return {name: size for name, (size, _) in files.items()}


def _open_space(
    space: Mapping[str, Any], device: Device
) -> Callable[[Sequence[FrameCopy]], Described]:
    require_describable(space)
    if "model" not in space:
        return lambda frames: Described(describe_copies(space["name"], (f.jpeg for f in frames)))
    require_deep_extra(space["name"])
    folder = model_folder(space["model"], revision=space["revision"])
    embedder = open_embedder(folder, space["precision"], space["size"], device)
    tiler = Tiler(Tiling(**space["tiling"]), embedder) if "tiling" in space else None

    def describe(frames: Sequence[FrameCopy]) -> Described:
        embeddings = np.array(list(embedder.each_embedding(frame.jpeg for frame in frames)))
        sources: list[Iterable[Tiles]] = []
        if "regions" in space and embeddings.shape[1] > 1:
            sources.append(map(pack, embeddings))
        if tiler:
            sources.append(tiler.each_frame(f.large for f in frames if f.large is not None))
        tiles = list(map(np.concatenate, zip(*sources, strict=True)))
        return Described(embeddings[:, 0], Regions.of(tiles) if tiles else None)

    return describe


def describe_space(layout: Layout, name: str, tiling: Tiling | None = None) -> dict[str, Any]:
    """How a study's features in one space were made, as `Describer` takes it."""
    space = {"name": name, "decoder": read_json(layout.decoder)["version"]}
    space |= read_json(layout.space_plan(name))
    if "model" in space:
        folder = Path(read_json(layout.weights(name))["folder"])
        # A cached model's folder is named after its revision, which the hub may move past.
        space["revision"] = None if space["files"] else folder.name
        space["model"] = model_source(space, layout.root)
    if tiling:
        space["tiling"] = tiling.model_dump(mode="json", include=set(Tiling.model_fields))
    return space
