"""Whether tiles are worth their time: the photos are large, and the things in them small."""

from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from search_or_label.features import hardware
from search_or_label.features.decoding import UnreadablePhotoError, upright_size
from search_or_label.features.pace import measured_pace, usual_pace
from search_or_label.features.regions import CELLS
from search_or_label.features.tiling import Tiling
from search_or_label.files import read_json
from search_or_label.library.boxes import areas
from search_or_label.library.shards import Listing
from search_or_label.study.collection import Collection
from search_or_label.study.snapshot import Snapshot
from search_or_label.terminal import enumerated, roughly

TILES = 4

_LARGE_FROM = 900
"""The longer side from which that many tiles each have as many pixels as the model sees."""
_PHOTOS_MEASURED, _CONCEPTS_TRIED, _MOST_NAMED = 15, 50, 3
_CLEARLY_SMALL, _SHARE_OF_THE_CONCEPTS = 0.3, 0.25
"""Stricter than for showing a crop, which costs nothing."""


class TileAdvice(NamedTuple):
    """`seconds` is what this machine should take, and `concepts` are those that seem small."""

    space: str
    tiles: int
    seconds: float
    concepts: list[str]

    @property
    def text(self) -> str:
        return (
            f"The photos are large, and {enumerated(self.concepts, _MOST_NAMED)} may be too small "
            "in them to be seen well. Looking at each photo in tiles finds small things far "
            f"better, and takes {roughly(self.seconds)}, once."
        )

    @property
    def notice(self) -> str:
        return f"{self.text} To do so, give the space '{self.space}' `tiles: {self.tiles}`."


def advise_tiles(snapshot: Snapshot) -> TileAdvice | None:
    collection, config = snapshot.collection, snapshot.config
    with_regions = {space.name for space in collection.spaces if space.regions()}
    spaces = [space for space in config.spaces if space.name in with_regions]
    if not spaces or any(space.tiles for space in config.spaces):
        return None
    size = collection.cache.get(
        "usual size", snapshot.library.digest, partial(_usual_size, collection)
    )
    if max(size) < _LARGE_FROM or not (small := _small_concepts(snapshot)):
        return None
    space = max(spaces, key=lambda space: space.embeds_text)
    plan = read_json(collection.layout.space_plan(space.name))
    pace = measured_pace(plan, config.device) or usual_pace(plan, config.device)
    tiling = Tiling(tiles=TILES, closer_look=tuple(small) if space.embeds_text else ())
    seconds = len(snapshot.library.frames) * tiling.passes(*size) * pace / hardware.cores()
    return TileAdvice(space.name, TILES, seconds, small)


def _small_concepts(snapshot: Snapshot) -> list[str]:
    """Those that people have drawn small boxes around; else those that the models see as small.

    A model can be wrong about one concept, so it takes several.
    """
    names = [concept.name for concept in snapshot.concepts]
    drawn = []
    for concept in snapshot.labels.with_answers:
        boxed = snapshot.labels[concept].boxes
        if boxed.present.any() and np.median(areas(boxed.boxes[boxed.present])) < 1 / len(CELLS):
            drawn.append(names[concept])
    if drawn:
        return drawn
    tried = snapshot.tags.awake[:: 1 + len(snapshot.tags.awake) // _CONCEPTS_TRIED]
    columns = zip(tried, snapshot.model.fit(tried), strict=True)
    seen = [
        names[n]
        for n, column in columns
        if column.pointer and column.pointer.smallness >= _CLEARLY_SMALL
    ]
    return seen if len(seen) >= _SHARE_OF_THE_CONCEPTS * len(tried) else []


def _usual_size(collection: Collection) -> tuple[int, int]:
    """The width and height of the median of some originals, or zeros if none can be read."""
    layout, shards, sizes = collection.layout, collection.library.shard_names, [(0, 0)]
    shards = shards[:: 1 + len(shards) // _PHOTOS_MEASURED]
    for shard in filter(lambda shard: layout.listing(shard).exists(), shards):
        paths, count = Listing.read(layout.listing(shard)).paths, _PHOTOS_MEASURED // len(shards)
        for path in islice(paths, 0, None, 1 + len(paths) // count):
            with suppress(UnreadablePhotoError):
                sizes.append(upright_size(layout.root / path))
    return sorted(sizes, key=max)[len(sizes) // 2]
