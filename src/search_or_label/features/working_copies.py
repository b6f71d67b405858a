"""A shard of working copies: each photo decoded once, and kept small for all that needs pixels."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Arrays, Pixels
from search_or_label.features.decoding import (
    Frame,
    UnreadablePhotoError,
    decode_frames,
    from_jpeg,
    to_jpeg,
)
from search_or_label.library.moves import file_digest


def write_working_copies(path: Path, originals: Iterable[tuple[str, Path]]) -> None:
    """Decode (id, file) pairs into one shard. A file that fails is recorded with the reason.

    A clip has a row for each keyframe, all with its id and its hash.
    """
    images, jpegs, times, hashes, digests, sketches = [], [], [], [], [], []
    skipped: dict[str, str] = {}
    for image, original in originals:
        try:
            frames = decode_frames(original)
        except UnreadablePhotoError as error:
            skipped[image] = str(error)
            continue
        images += [image] * len(frames)
        hashes += [frames_hash(frames)] * len(frames)
        digests += [file_digest(original)] * len(frames)
        times += [frame.time for frame in frames]
        jpegs += [to_jpeg(frame.pixels) for frame in frames]
        sketches += [sketch(frame.pixels) for frame in frames]
    colours = np.array([colour for _, colour in sketches], dtype=np.uint8)
    hdf5.write_arrays(
        path,
        {
            "images": images,
            "times": np.array(times, dtype=float),
            "jpegs": np.frombuffer(b"".join(jpegs), dtype=np.uint8),
            "offsets": np.cumsum([0, *map(len, jpegs)]),
            "hashes": hashes,
            "digests": digests,
            "shapes": np.array([shape for shape, _ in sketches], dtype=np.uint64),
            "colours": colours.reshape(len(images), 6 * 6 * 3),
            "skipped": list(skipped),
            "reasons": list(skipped.values()),
        },
    )


def read_columns(path: Path, *names: str) -> Arrays:
    """Read a shard's arrays, or all. One that it lacks says nothing: no time or digest."""
    with hdf5.opened(path) as file:
        rows, stored = len(file["images"]), set(file)
    blanks = {
        "times": np.full(rows, np.nan),
        "digests": np.full(rows, "", dtype=object),
    }
    wanted = names or sorted(stored | blanks.keys())
    found = hdf5.read_arrays(path, "images", *stored.intersection(wanted))
    return {name: found[name] if name in stored else blanks[name] for name in wanted}


def copy_working_copies(path: Path, parts: Mapping[Path, Mapping[str, str]]) -> None:
    """Write one shard of some photos of others, as decoding them again would.

    `parts` has, for each of those shards, the new id of each photo to take from it.
    """
    taken = [_take(read_columns(part), new_ids) for part, new_ids in parts.items()]
    joined = {name: np.concatenate([part[name] for part in taken]) for name in taken[0]}
    offsets = np.append(0, np.cumsum(joined.pop("lengths")))
    hdf5.write_arrays(path, joined | {"offsets": offsets})


def _take(shard: Arrays, new_ids: Mapping[str, str]) -> Arrays:
    shard["lengths"] = np.diff(shard.pop("offsets"))
    decoded, failed = (
        np.array([image in new_ids for image in shard[ids]], dtype=bool)
        for ids in ("images", "skipped")
    )
    masks = {"jpegs": np.repeat(decoded, shard["lengths"]), "skipped": failed, "reasons": failed}
    taken = {name: values[masks.get(name, decoded)] for name, values in shard.items()}
    for ids in ("images", "skipped"):
        taken[ids] = np.array([new_ids[image] for image in taken[ids]], dtype=object)
    return taken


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


def frames_hash(frames: Sequence[Frame]) -> str:
    """What a photo or a clip is known by, whatever its name, its metadata and its profile."""
    pictures = [frame.as_stored for frame in frames]
    content = b"".join(repr(pixels.shape).encode() + pixels.tobytes() for pixels in pictures)
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def sketch(pixels: Pixels) -> tuple[int, Pixels]:
    """Return a 64-bit perceptual hash of the picture's shapes, and its colours as 6 x 6 x 3."""
    small = cv2.resize(pixels, (32, 32), interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32)
    coarse = np.asarray(cv2.dct(grey))[:8, :8].ravel()
    bits = np.packbits(coarse > np.median(coarse))
    colours = cv2.resize(small, (6, 6), interpolation=cv2.INTER_AREA)
    return int.from_bytes(bits.tobytes()), np.asarray(colours)
