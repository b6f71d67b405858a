"""The pictures that the page shows. They are the model's working copies, or decoded like them."""

import math
from contextlib import suppress
from dataclasses import dataclass

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.features.decoding import (
    WORKING_SIZE,
    UnreadablePhotoError,
    decode_frames,
    to_jpeg,
)
from search_or_label.features.working_copies import frames_hash
from search_or_label.library.boxes import WHOLE_PICTURE, Box
from search_or_label.study.folder import Reading

SIZES = {"small": WORKING_SIZE, "large": 1600, "original": 8192}
"""The most pixels on the longer side. Browsers cannot hold much more than the last."""


@dataclass(frozen=True)
class PhotoReader:
    """A shard or a name may come to hold another picture, so each read checks the pixels."""

    reading: Reading

    def jpeg(
        self, image: str, size: str = "small", time: float = math.nan, crop: Box | None = None
    ) -> bytes | None:
        """Return a photo, or a clip's keyframe near `time`. None if it is not there any more.

        A `crop` is cut from the original. A blur from the working copy would invite a no.
        """
        collection, pixels = self.reading.collection, SIZES[size]
        photo = collection.library.finder.places.get(image)
        if photo is None or collection.config.photos is None:
            return None
        if crop:
            needed = min(round(pixels / min(crop.w, crop.h)), SIZES["original"])
            return self._decoded(photo, needed, time, crop)
        if size == "small":
            return self._working_copy(photo, time) or self._decoded(photo, pixels, time)
        return self._decoded(photo, pixels, time) or self._working_copy(photo, time)

    def _working_copy(self, photo: int, time: float) -> bytes | None:
        collection = self.reading.collection
        library = collection.library
        if not library.described[photo]:
            return None
        shard, row = collection.working_copy(library.frames.near(photo, time))
        with suppress(StudyError, IndexError), hdf5.opened(shard) as file:
            if file["hashes"].asstr()[row] == library.hashes[photo]:
                start, end = file["offsets"][row : row + 2]
                return bytes(file["jpegs"][start:end])
        return None

    def _decoded(
        self, photo: int, size: int, time: float, crop: Box = WHOLE_PICTURE
    ) -> bytes | None:
        collection, files = self.reading.collection, self.reading.files
        image, pixels = collection.library.photo(photo)
        if files is None or image not in files.inventory.scan.photos:
            return None
        original = collection.layout.root / files.inventory.scan.photos[image].path
        with suppress(UnreadablePhotoError):
            if not pixels or frames_hash(decode_frames(original)) == pixels:
                frames = decode_frames(original, size)
                nearest = min(frames, key=lambda frame: abs(frame.time - time))
                frame = frames[len(frames) // 2] if math.isnan(time) else nearest
                return to_jpeg(crop.cut_from(frame.pixels))
        return None
