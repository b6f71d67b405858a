"""What one waits for in the workbench.

Usage: python -m benchmarks.workbench search | new-concept
"""

import argparse
import time

import numpy as np

from benchmarks.checkouts import CURRENT
from benchmarks.coco_study import WORK, coco_truth, link_coco, run_study
from benchmarks.engine import synthetic_study
from search_or_label.features.runtimes import load_embedder
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.ranking import highest
from search_or_label.study.search import Index
from tests.workbench.studies import served

SIGLIP_DIMENSIONS = 768
TEACHING_SECONDS = 120


def search():
    """SigLIP encodes the texts. The photos' features are synthetic, which costs the same."""
    folder = WORK / "workbench-search"
    link_coco(folder, photos=1, web_images=0)
    run_study(folder, {"photos": "photos", "concepts": ["dog"], "spaces": ["siglip"]}, "features")
    embedder = load_embedder(read_json(Layout(folder).weights("siglip")), folder)
    texts = [
        f"a {concept} {where}" for concept in coco_truth() for where in ("at night", "in snow")
    ]
    for photos in (100_000, 1_000_000):
        features = np.random.default_rng(0).standard_normal((photos, SIGLIP_DIMENSIONS), np.float32)
        index, seconds = Index(features, None, standardises=False), []
        for text in ["warming up", *texts]:
            start = time.perf_counter()
            highest(index.scores(embedder.embed_names([text])[0], 50), 50)
            seconds.append(time.perf_counter() - start)
        print(f"{photos:,} photos: 95th percentile {1000 * np.quantile(seconds[1:], 0.95):.0f} ms")


def new_concept():
    folder, truth = synthetic_study(CURRENT, photos=100_000, concepts=15)
    seconds = []
    with served(folder, truth) as (_, client):
        client.task()
        for number in range(5):
            examples = sorted(image for image, name in truth if name == f"concept {number}")[:3]
            start = time.perf_counter()
            client.write("concepts", name=f"new {number}", examples=examples)
            assert client.task(concept=f"new {number}")["images"]
            seconds.append(time.perf_counter() - start)
    print(f"First page: median {np.median(seconds):.1f} s, longest {max(seconds):.1f} s")


if __name__ == "__main__":
    cases = {"search": search, "new-concept": new_concept}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    cases[parser.parse_args().case]()
