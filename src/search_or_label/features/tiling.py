"""Looking at a large photo piece by piece, and then closer at the places that seem to matter."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from pydantic import BaseModel

from search_or_label.arrays import Floats, Pixels
from search_or_label.errors import StudyError
from search_or_label.features.decoding import WORKING_SIZE, shrink
from search_or_label.features.embedder import Embedder
from search_or_label.features.names import EVERYDAY_WORDS
from search_or_label.features.regions import Regions, Tiles, pack
from search_or_label.library.boxes import Box, grid

OVERLAP = 0.2
"""So that a thing on the edge of one tile is whole in the next."""
CLOSER_LOOKS = 2
_MAGNIFICATION = 2
_FRAMES_AT_ONCE = 4
"""Their tiles keep every core busy, and few large pictures are in memory."""


class Tiling(BaseModel):
    """How a space looks at the originals.

    Attributes:
        tiles: How many lie along the longer side.
        closer_look: The names whose best places in each photo get a smaller tile of their own.
    """

    tiles: int
    closer_look: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        """The pixels that the longer side of an original needs."""
        return self.tiles * WORKING_SIZE * (_MAGNIFICATION if self.closer_look else 1)

    @property
    def words(self) -> list[str]:
        """What the text model has to embed for a closer look."""
        return [*self.closer_look, *EVERYDAY_WORDS]

    def boxes(self, width: int, height: int) -> list[Box]:
        """Tiles that are about square."""
        across, down = (max(1, round(self.tiles * s / max(width, height))) for s in (width, height))
        return [Box(*box) for box in grid(across, down, OVERLAP).tolist()]

    def passes(self, width: int = 3, height: int = 2) -> int:
        """How often the model is run for one frame."""
        return len(self.boxes(width, height)) + (CLOSER_LOOKS if self.closer_look else 0)


class Tiler:
    """Embeds the tiles of large pictures with one model."""

    def __init__(self, tiling: Tiling, embedder: Embedder, names: Floats | None = None) -> None:
        """`names` has the vectors of the tiling's `words`, if those are known already."""
        self._tiling, self._embedder, self._directions = tiling, embedder, None
        if count := len(tiling.closer_look):
            if names is None:
                names = embedder.embed_names(tiling.words)
            self._directions = (names[:count] - names[count:].mean(axis=0)).T

    def each_frame(self, pictures: Iterable[Pixels]) -> Iterator[Tiles]:
        pictures = iter(pictures)
        while some := list(islice(pictures, _FRAMES_AT_ONCE)):
            reduced = [shrink(pixels, self._tiling.tiles * WORKING_SIZE) for pixels in some]
            boxes = [self._tiling.boxes(pixels.shape[1], len(pixels)) for pixels in reduced]
            tiles = self._embed(reduced, boxes)
            if self._directions is not None:
                closer = self._embed(some, [_places(own, self._directions) for own in tiles])
                tiles = list(map(np.concatenate, zip(tiles, closer, strict=True)))
            yield from tiles

    def _embed(self, pictures: Sequence[Pixels], boxes: Sequence[Sequence[Box]]) -> list[Tiles]:
        pairs = zip(pictures, boxes, strict=True)
        crops = [box.cut_from(pixels) for pixels, own in pairs for box in own]
        embeddings = list(self._embedder.each_embedding(crops))
        if len(embeddings[0]) == 1:
            raise StudyError(
                "`tiles` needs a model that has regions, such as SigLIP or DINOv2. Remove it."
            )
        in_turn = iter(embeddings)
        return [np.concatenate([pack(next(in_turn), box) for box in own]) for own in boxes]


def _places(tiles: Tiles, directions: Floats) -> list[Box]:
    """Smaller tiles around the regions that match any name best, and that lie apart."""
    regions, places = Regions.of([tiles]), []
    matches, size = regions.products(directions).max(axis=1), tiles["box"][0, 2:] / _MAGNIFICATION
    centres = regions.boxes[:, :2] + regions.boxes[:, 2:] / 2
    for _ in range(CLOSER_LOOKS):
        place = Box(*regions.boxes[matches.argmax()].tolist()).resized(*size.tolist())
        # The margin keeps rounding from deciding about the centres that lie on its very edge.
        is_inside = np.abs(centres - place[:2] - size / 2) < 0.501 * size
        matches[is_inside.all(axis=1)] = -np.inf
        places.append(place)
    return places
