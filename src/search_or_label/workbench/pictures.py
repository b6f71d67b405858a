"""The pictures that the page shows. They are the model's working copies, or decoded like them."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.features.decoding import (
    WORKING_SIZE,
    UnreadablePhotoError,
    decode_frames,
    to_jpeg,
)
from search_or_label.features.working_copies import frames_hash
from search_or_label.project.catalogue import Catalogue

EXAMPLES = 4
"""How many are shown of a concept."""
SIZES = {"small": WORKING_SIZE, "large": 1600, "original": 8192}
"""The most pixels on the longer side. Browsers cannot hold much more than the last."""


class Whereabouts(NamedTuple):
    """Where a picture was when the server started."""

    shard: Path
    row: int
    pixels: str
    original: Path | None = None


@dataclass(frozen=True)
class Pictures:
    """A shard or a name may come to hold another picture, so each read checks the pixels.

    Attributes:
        originals: Each photo's file, by id. Empty for a collection known only by its features.
    """

    catalogue: Catalogue
    originals: Mapping[str, str]

    def jpeg(self, image: str, size: str = "small", time: float = math.nan) -> bytes | None:
        """Return a photo, or a clip's keyframe near `time`. None if it is not there any more."""
        catalogue, place = self.catalogue, self.catalogue.finder.places.get(image)
        if place is None or catalogue.hashes is None:
            return None
        original = (
            catalogue.layout.root / self.originals[image] if image in self.originals else None
        )
        where = Whereabouts(*catalogue.working_copy(place, time), catalogue.hashes[place], original)
        if size == "small":
            return stored_copy(where) or _decoded(where, size, time)
        return _decoded(where, size, time) or stored_copy(where)


def stored_copy(where: Whereabouts) -> bytes | None:
    with suppress(StudyError, IndexError), hdf5.opened(where.shard) as file:
        if file["hashes"].asstr()[where.row] == where.pixels:
            start, end = file["offsets"][where.row : where.row + 2]
            return bytes(file["jpegs"][start:end])
    return None


def _decoded(where: Whereabouts, size: str, time: float) -> bytes | None:
    with suppress(UnreadablePhotoError):
        if where.original and frames_hash(decode_frames(where.original)) == where.pixels:
            frames = decode_frames(where.original, SIZES[size])
            nearest = min(frames, key=lambda frame: abs(frame.time - time))
            return to_jpeg((frames[len(frames) // 2] if math.isnan(time) else nearest).pixels)
    return None
