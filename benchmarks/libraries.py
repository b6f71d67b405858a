"""What raw files and clips cost against a JPEG, and a run after the library has moved.

Usage: python -m benchmarks.libraries {decoding,move} [--photos 100000]
"""

import argparse
import os
import shutil
import timeit
from functools import partial

import cv2
import numpy as np
from PIL import Image

from benchmarks.coco_study import WORK, data_folder, run_study
from search_or_label.features.decoding import decode, to_jpeg
from search_or_label.features.working_copies import write_working_copies
from tests.media import write_clip, write_dng


def decoding(_):
    """Files of a camera's size, made of enlarged photos with a sensor's noise."""
    folder, rng = WORK / "libraries-decoding", np.random.default_rng(0)
    photos = sorted((data_folder("coco") / "photos").iterdir())[:60]

    def shot(path, size):
        enlarged = cv2.resize(decode(path, 640), size, interpolation=cv2.INTER_CUBIC)
        return (enlarged + rng.normal(0, 3, enlarged.shape)).clip(0, 255).astype(np.uint8)

    if not (folder / "minute.mp4").exists():
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture := shot(photos[0], (4000, 3000))).save(folder / "a.jpg", quality=92)
        write_dng(folder / "with a preview.dng", picture, preview=picture)
        write_dng(folder / "without.dng", picture)
        seconds = [shot(path, (1920, 1080)) for path in photos]
        write_clip(folder / "minute.mp4", seconds, rate=30, options={"preset": "veryfast"})
    cv2.setNumThreads(1)
    costs = {}
    for file in sorted(folder.glob("*.[jdm]*")):
        work = partial(write_working_copies, WORK / "shard.h5", [(file.name, file)])
        costs[file.name] = min(timeit.repeat(work, number=1, repeat=5))
    for name, cost in costs.items():
        print(f"{name}: {1000 * cost:.0f} ms, {cost / costs['a.jpg']:.1f} JPEGs")


def move(options):
    """Small synthetic pictures, so that the first run is quick. Moving reads none of them."""
    folder, rng = WORK / "libraries-move", np.random.default_rng(0)
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(options.photos):
        path = folder / f"photos/{number % 2}/{number // 1000}/{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(to_jpeg(rng.integers(0, 256, (16, 16, 3), dtype=np.uint8)))
    settings = {"concepts": ["dog"], "spaces": ["color"]}

    def run(what, photos):
        before = set((folder / "results/logs").glob("prepare/*"))
        seconds = run_study(folder, settings | {"photos": photos}).seconds
        logs = set((folder / "results/logs").glob("prepare/*")) - before
        decoded = [log for log in logs if "Copied from" not in log.read_text()]
        print(f"{what}: {seconds:.0f} s, {len(decoded)} shards decoded", flush=True)

    run("The first run", "photos")
    run("Nothing has changed", "photos")
    (folder / "photos").rename(folder / "mount")
    run("The library has moved", "mount")
    for path in (folder / "mount").rglob("*.jpg"):
        os.utime(path)
    run("Every file has a new time", "mount")
    (folder / "mount/0").rename(folder / "mount/renamed")
    run("A folder with half of them is renamed", "mount")


if __name__ == "__main__":
    cases = {"decoding": decoding, "move": move}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--photos", type=int, default=100_000)
    chosen = parser.parse_args()
    cases[chosen.case](chosen)
