"""How long a query over tags and fields takes among many photos.

Usage: python -m benchmarks.queries [--photos 1000000]

The library, its metadata and its tags are synthetic, and in memory, so fitting a concept's model is
no part of the times. The first query of a folder or a name also indexes the ids.
"""

import argparse
import time
from statistics import median
from types import SimpleNamespace

import numpy as np

from search_or_label.cache import Cache
from search_or_label.library.groups import one_a_stack
from search_or_label.library.library import Library
from search_or_label.sampling import keys_of
from search_or_label.settings.concepts import Concept
from search_or_label.study.selection import select

NAMES = ("bus", "stop sign")
QUERIES = (
    '"stop sign" and not bus and folder:2021/* and date:2021-06..2023',
    "bus and source:model and camera:canon and near:48.86,2.29,500km and added:2020",
    "bus or name:img_*77.jpg",
)
REPEATS = 5
rng = np.random.default_rng(0)


def synthetic_library(photos):
    """With a hundred photos a folder, and a burst of three in every ten."""
    numbers = np.arange(photos)
    years = 2005 + 20 * numbers // photos
    ids = (f"{year}/trip {n // 100:05}/IMG_{n:07}.JPG" for n, year in enumerate(years.tolist()))
    images = np.array(list(ids), dtype=object)
    return Library.from_catalogue(
        {
            "images": images,
            "keys": keys_of(images, 0),
            "shard_names": np.array(["0"]),
            "shards": np.zeros(photos, dtype=int),
            "rows": numbers,
            "bursts": np.where(numbers % 10 < 3, numbers - numbers % 10, numbers),
            "taken": (years - 1970 + rng.random(photos)) * 365.25 * 86400,
            "camera": rng.integers(0, 3, photos),
            "camera_names": np.array(["", "Apple iPhone 13", "Canon EOS R5"], dtype=object),
            "latitude": rng.uniform(35, 60, photos),
            "longitude": rng.uniform(-10, 30, photos),
            "added": np.full(photos, time.time()),
            "is_timed": np.ones(photos, dtype=bool),
            "is_read": np.ones(photos, dtype=bool),
        }
    )


class GivenTags(list):
    """Stands in for `Tags` once its models are fitted, when it only looks a concept's up."""

    dormant = frozenset()


def synthetic_tags(photos):
    chances = rng.random((len(NAMES), photos))
    return GivenTags(SimpleNamespace(tagged=row < 0.15, by_person=row < 0.001) for row in chances)


def milliseconds(work, *arguments):
    """Of the processor, whatever else the machine does."""
    start = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=1_000_000)
    library = synthetic_library(parser.parse_args().photos)
    tags = synthetic_tags(len(library))
    print(f"{len(library):,} photos, {sum(each.tagged.sum() for each in tags):,} tags")
    collection = SimpleNamespace(cache=Cache(), digest=library.digest)
    snapshot = SimpleNamespace(
        library=library,
        tags=tags,
        concepts=[Concept(name=name) for name in NAMES],
        collection=collection,
    )
    for query in QUERIES:
        first, *later = (milliseconds(select, snapshot, query) for _ in range(1 + REPEATS))
        found = select(snapshot, query).sum()
        print(f"{query}\n  {found:,} photos; first {first:.0f} ms, then {median(later):.0f} ms")
    stacking = milliseconds(one_a_stack, np.arange(len(library)), library.finder.stacks)
    print(f"Stacking all photos: {stacking:.0f} ms")


if __name__ == "__main__":
    main()
