"""A shard of working copies: each photo decoded once, and kept small for all that needs pixels."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Pixels
from search_or_label.features.decoding import UnreadablePhotoError, decode, from_jpeg, to_jpeg


def write_working_copies(path: Path, originals: Iterable[tuple[str, Path]]) -> None:
    """Decode (id, file) pairs into one shard. A file that fails is recorded with the reason."""
    images, jpegs, hashes, shapes, colours = [], [], [], [], []
    skipped: dict[str, str] = {}
    for image, original in originals:
        try:
            pixels = decode(original)
        except UnreadablePhotoError as error:
            skipped[image] = str(error)
            continue
        shape, colour = sketch(pixels)
        images.append(image)
        jpegs.append(to_jpeg(pixels))
        hashes.append(pixel_hash(pixels))
        shapes.append(shape)
        colours.append(colour)
    hdf5.write_arrays(
        path,
        {
            "images": images,
            "jpegs": np.frombuffer(b"".join(jpegs), dtype=np.uint8),
            "offsets": np.cumsum([0, *map(len, jpegs)]),
            "hashes": hashes,
            "shapes": np.array(shapes, dtype=np.uint64),
            "colours": np.array(colours, dtype=np.uint8).reshape(len(images), 6 * 6 * 3),
            "skipped": list(skipped),
            "reasons": list(skipped.values()),
        },
    )


def join_working_copies(path: Path, parts: Sequence[Path]) -> None:
    """Write the shard that `write_working_copies` would make of all the parts' originals."""
    stored = [hdf5.read_arrays(part) for part in parts]
    lengths = np.concatenate([np.diff(part.pop("offsets")) for part in stored])
    joined = {name: np.concatenate([part[name] for part in stored]) for name in stored[0]}
    hdf5.write_arrays(path, {**joined, "offsets": np.cumsum([0, *lengths])})


def read_jpegs(path: Path, rows: Iterable[int] | None = None) -> Iterator[bytes]:
    """Yield the working copies at these rows, or all of them, as JPEG files."""
    with hdf5.opened(path) as file:
        offsets = file["offsets"][()]
        # One read of the whole is far faster in HDF5 than one for each row.
        jpegs = file["jpegs"][()] if rows is None else file["jpegs"]
        for row in range(len(offsets) - 1) if rows is None else rows:
            yield jpegs[offsets[row] : offsets[row + 1]].tobytes()


def read_pixels(path: Path, rows: Iterable[int] | None = None) -> Iterator[Pixels]:
    return map(from_jpeg, read_jpegs(path, rows))


def pixel_hash(pixels: Pixels) -> str:
    return hashlib.blake2b(
        repr(pixels.shape).encode() + pixels.tobytes(), digest_size=16
    ).hexdigest()


def sketch(pixels: Pixels) -> tuple[int, Pixels]:
    """Return a 64-bit perceptual hash of the picture's shapes, and its colours as 6 x 6 x 3."""
    small = cv2.resize(pixels, (32, 32), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    coarse = np.asarray(cv2.dct(grey))[:8, :8].ravel()
    bits = np.packbits(coarse > np.median(coarse))
    colours = cv2.resize(small, (6, 6), interpolation=cv2.INTER_AREA)
    return int.from_bytes(bits.tobytes()), np.asarray(colours)
