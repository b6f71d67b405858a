"""The cost of describing a photo, against the baseline script and against bare JPEG decoding.

Usage: python -m benchmarks.feature_speed
"""

import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps
from threadpoolctl import threadpool_limits

from benchmarks import baseline
from benchmarks.coco_study import data_folder
from search_or_label.features.spaces import describe_copies
from search_or_label.features.working_copies import read_jpegs, write_working_copies

SIZES = {"500 px": ((500, 375), 100), "12 megapixels": ((4000, 3000), 12)}


def write_photos(folder, size, count):
    """Crop real photos to the size. One that is too small for it is enlarged first."""
    originals = sorted(data_folder("full-size").glob("*.jpg"), key=os.path.getsize, reverse=True)
    paths = [folder / f"{number}.jpg" for number in range(len(originals[:count]))]
    for original, path in zip(originals, paths, strict=False):
        with Image.open(original) as picture:
            ImageOps.fit(picture.convert("RGB"), size).save(path, quality=90)
    return paths


def product(paths):
    """All that the rules do: the working copy with its hashes, and each space from that copy."""
    shard = paths[0].with_name("shard.h5")
    write_working_copies(shard, [(path.name, path) for path in paths])
    for space in ("color", "texture", "edge"):
        describe_copies(space, read_jpegs(shard))


def milliseconds(work, paths):
    start = time.process_time()
    work(paths)
    return 1000 * (time.process_time() - start) / len(paths)


def decode_only(paths):
    return [cv2.imread(str(path)).shape for path in paths]


def script(paths):
    return [baseline.describe(path) for path in paths]


def main():
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for name, (size, count) in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = write_photos(Path(folder), size, count)
            # In turns, so that a busy spell of the machine slows all three alike.
            works = (decode_only, script, product)
            rounds = [[milliseconds(work, paths) for work in works] for _ in range(7)]
        decoding, plain, ours = np.median(rounds, axis=0)
        print(
            f"{name}: {ours:.1f} ms a photo, {plain / ours:.1f} times the baseline's speed "
            f"({plain:.1f} ms), {ours / decoding:.2f} times bare decoding ({decoding:.1f} ms)"
        )


if __name__ == "__main__":
    main()
