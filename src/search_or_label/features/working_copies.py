"""A shard of working copies: each photo decoded once, and kept small for all that needs pixels."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Pixels
from search_or_label.features.decoding import UnreadablePhotoError, decode, from_jpeg, to_jpeg
from search_or_label.features.signatures import pixel_hash, sketch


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
