"""How often shots a second apart are stacked: those that should be, and those that must not be.

Usage: python -m benchmarks.bursts

The second shots are synthetic: real photos, moved, exposed otherwise or pasted into, with fresh
noise. They are saved with a camera's EXIF, and go through the steps of a run.
"""

import shutil
import time
from collections import defaultdict
from datetime import datetime, timedelta

import cv2
import numpy as np
import yaml

from benchmarks.coco_study import WORK, data_folder
from search_or_label import hdf5
from search_or_label.features.decoding import decode
from search_or_label.features.working_copies import sketch
from search_or_label.layout import Layout
from search_or_label.library.library import Library
from search_or_label.settings.loading import read_config
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.steps.catalogue import build_catalogue
from search_or_label.workflow.steps.features import prepare
from tests.shots import write_shot

SIZE, ZOOM, GAMMA, NOISE = 512, 1.2, 2.2, 3
PRODUCTS, STEPS_OF_A_WALK = 1000, 8
rng = np.random.default_rng(0)


def shot(photo, shift=0.0, degrees=0.0, stops=0.0, direction=None):
    """The middle of a photo, from a camera that has moved by a share of the longer side."""
    height, width = photo.shape[:2]
    direction = rng.uniform(0, 2 * np.pi) if direction is None else direction
    view = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, ZOOM)
    view[:, 2] += shift * max(width, height) * np.array([np.cos(direction), np.sin(direction)])
    seen = cv2.warpAffine(photo, view, (width, height), borderMode=cv2.BORDER_REFLECT)
    noise = NOISE * rng.standard_normal((height, width, 1), np.float32)
    return (seen * np.float32(2 ** (stops / GAMMA)) + noise).clip(0, 255).astype(np.uint8)


def pasted(photo, thing, share):
    """With the middle of another picture, as an oval that covers this share of a shot."""
    height, width = photo.shape[:2]
    side = round(np.sqrt(share * height * width * 4 / np.pi) / ZOOM)
    top, left = (rng.integers(0.1 * n, 0.9 * n - side) for n in (height, width))
    patch = cv2.resize(shot(thing), (side, side), interpolation=cv2.INTER_AREA)
    is_inside = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)) <= side / 2
    photo = photo.copy()
    photo[top : top + side, left : left + side][is_inside] = patch[is_inside]
    return photo


def page():
    """Lines of print, all equally long."""
    paper = np.full((SIZE, 3 * SIZE // 4, 3), 225, dtype=np.uint8)
    for line in range(70, SIZE - 60, 10):
        words = "".join(rng.choice(list("aeionrstlhdm  "), 120))
        cv2.putText(paper[:, 60:-60], words, (0, line), cv2.FONT_HERSHEY_SIMPLEX, 0.25, (40,) * 3)
    return paper


def series():
    """Yield each kind of series with its pictures."""
    photos = [decode(path, SIZE) for path in sorted(data_folder("full-size").glob("*.jpg"))]
    for photo, other in zip(photos, [*photos[1:], photos[0]], strict=True):
        first = shot(photo)
        seconds = {
            "wanted: on a tripod": shot(photo),
            "wanted: moved by 1%, a third of a stop darker": shot(photo, 0.01, 0.3, -1 / 3),
            "wanted: moved by 3%, turned by 1 degree, brighter": shot(photo, 0.03, 1, 1 / 3),
            "unwanted: another photo": shot(cv2.resize(other, photo.shape[1::-1])),
            "unwanted: its own colours pasted on 1%": shot(pasted(photo, photo, 0.01)),
            "unwanted: pasted on 1%, and moved": shot(pasted(photo, other, 0.01), 0.01, 0.3),
        }
        for share in (0.0005, 0.002, 0.01, 0.05):
            seconds[f"unwanted: pasted on {share:.2%}"] = shot(pasted(photo, other, share))
        yield from ((kind, [first, second]) for kind, second in seconds.items())
        night = [shot(picture, stops=-5) for picture in (photo, photo, pasted(photo, other, 0.01))]
        yield "wanted: five stops darker, on a tripod", night[:2]
        yield "unwanted: five stops darker, pasted on 1%", night[1:]
    for _ in range(30):
        yield "unwanted: the next page of a book", [shot(page()), shot(page())]
    for photo in photos[::5]:
        walk = [shot(photo, 0.02 * step - 0.07, direction=0) for step in range(STEPS_OF_A_WALK)]
        yield "unwanted: the ends of a pan in steps of 2%", walk
    paths = sorted((data_folder("fields") / "fashion/photos").iterdir())[:PRODUCTS]
    products = list({picture.tobytes(): picture for picture in map(decode, paths)}.values())
    colours = np.array([sketch(picture)[1].ravel() for picture in products], dtype=float)
    for number, picture in enumerate(products[: PRODUCTS // 3]):
        twin = np.argsort(np.abs(colours - colours[number]).mean(axis=1))[1]
        yield "unwanted: a product, and the likest of the catalogue", [picture, products[twin]]


def main():
    folder, ends = WORK / "bursts", defaultdict(list)
    shutil.rmtree(folder, ignore_errors=True)
    cv2.setNumThreads(1)
    for number, (kind, pictures) in enumerate(series()):
        names = [f"{number:05}-{step}.jpg" for step in range(len(pictures))]
        for step, (name, picture) in enumerate(zip(names, pictures, strict=True)):
            taken = datetime(2024, 1, 1) + timedelta(hours=number, seconds=step)
            path, camera = folder / "photos" / name, ("Synthetic", "One")
            write_shot(path, picture, f"{taken:%Y:%m:%d %H:%M:%S}", camera, quality=90)
        ends[kind].append((names[0], names[-1]))
    settings = {"photos": "photos", "concepts": ["dog"], "spaces": ["color"]}
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))
    layout = Layout(folder)
    for shard in make_plan(layout, read_config(folder / "study.yaml")).write().shards:
        prepare(layout, shard, str(layout.listing(shard)))
    for run in ("first", "second"):
        start = time.process_time()
        build_catalogue(layout)
        print(f"The {run} catalogue: {time.process_time() - start:.1f} s of one core")
    library = Library.from_catalogue(hdf5.read_arrays(layout.catalogue))
    burst_of = dict(zip(library.images, library.bursts, strict=True))
    print(f"{len(library):,} photos")
    for kind, pairs in ends.items():
        stacked = [first for first, last in pairs if burst_of[first] == burst_of[last]]
        print(f"{kind}: {len(stacked)} of {len(pairs)} are stacked")


if __name__ == "__main__":
    main()
