"""How time and memory grow with photos and with concepts.

Usage: python -m benchmarks.scale {photos,features,concepts,idle} [--size N] [--learners L ...]

photos    whole runs on mosaics, at a tenth of the size (380,000) and at all of it
features  a whole run from a synthetic features file (1,000,000 rows), with 15 concepts
concepts  a dry run and a whole run with many concepts (1,000), from a synthetic features file
idle      a run with nothing to do, on many photos (100,000)

`concepts` and `idle` use the first learner only.
"""

import argparse
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from benchmarks import mosaics
from benchmarks.coco_study import WORK, run_study
from search_or_label.layout import Layout, web_shard

FROM_FEATURES = {
    "spaces": [{"name": "given", "file": "features.parquet"}],
    "tags": "tags.csv",
    "labels": "labels.csv",
    "labels_complete": True,
}


def write_features_study(folder, photos, concepts, dimensions=64, rare=None):
    """Each concept is a noisy direction in the features; half of its photos are tagged.

    A concept is on 1% to 5% of the photos. Given `rare`, the first is on only that many, which
    stand apart from the rest.
    """
    rng = np.random.default_rng(0)
    images = np.char.mod("%07d", np.arange(photos))
    features = rng.standard_normal((photos, dimensions), dtype=np.float32)
    rows = []
    for concept in range(concepts):
        signal = features @ rng.standard_normal(dimensions, dtype=np.float32) / dimensions**0.5
        signal += rng.normal(0, rng.uniform(0.3, 1.5), photos)
        shown = images[signal > np.quantile(signal, rng.uniform(0.95, 0.99))]
        if rare and concept == 0:
            chosen = np.sort(np.argsort(-signal)[:rare])
            features[chosen] += rng.standard_normal(dimensions, dtype=np.float32)
            shown = images[chosen]
        rows.append(pd.DataFrame({"image": shown, "concept": f"concept {concept}"}))
    folder.mkdir(parents=True)
    vectors = pa.FixedSizeListArray.from_arrays(features.ravel(), dimensions)
    pq.write_table(pa.table({"image": images, "features": vectors}), folder / "features.parquet")
    labels = pd.concat(rows)
    labels.to_csv(folder / "labels.csv", index=False)
    tags = labels.sample(frac=0.5, random_state=0).rename(columns={"concept": "tag"})
    tags.to_csv(folder / "tags.csv", index=False)


def photos(_, learners, size=380_000):
    """The collection's features are made once, and their cost counts for each learner."""
    settings, costs = mosaics.SETTINGS, {learner: [] for learner in learners}
    for count in (size // 10, size):
        folder = mosaics.study(count, web_images=650)
        shutil.rmtree(folder / "results", ignore_errors=True)
        described = run_study(folder, settings, "features")
        print(f"{count:,} photos, features alone: {described}", flush=True)
        for learner in learners:
            # `described` leaves these out, so each learner must pay for them itself.
            web_copies = Layout(folder).working_copies.glob(web_shard("*"))
            for made_later in (Layout(folder).catalogue, *web_copies):
                made_later.unlink(missing_ok=True)
            costs[learner].append(described + run_study(folder, settings | {"learner": learner}))
            print(f"{count:,} photos, {learner}: {costs[learner][-1]}", flush=True)
    for learner, (small, large) in costs.items():
        print(
            f"{learner}: time grew {large.seconds / small.seconds:.1f} times; "
            f"processor time {large.cpu_seconds / small.cpu_seconds:.1f} times"
        )


def features(folder, learners, size=1_000_000):
    write_features_study(folder, size, concepts=15)
    for learner in learners:
        shutil.rmtree(folder / "results", ignore_errors=True)
        print(f"{learner}: {run_study(folder, FROM_FEATURES | {'learner': learner})}", flush=True)


def concepts(folder, learners, size=1000):
    write_features_study(folder, 1000, size, dimensions=16)
    settings = FROM_FEATURES | {"learner": learners[0]}
    print(f"Dry run: {run_study(folder, settings, '--dry-run')}", flush=True)
    print(f"Whole run: {run_study(folder, settings)}")
    print(f"The report has {(folder / 'results/report.html').stat().st_size / 1e6:.1f} MB")


def idle(folder, learners, size=100_000):
    """What the photos show makes no difference here, so they are tiny synthetic ones."""
    rng = np.random.default_rng(0)
    for number in range(size):
        path = folder / f"photos/{number // 1000}/{number}.bmp"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(8, 8, 3), dtype=np.uint8)).save(path)
    names = [f"concept {number}" for number in range(15)]
    images = [f"{number // 1000}/{number}.bmp" for number in range(size)]
    tags = pd.DataFrame({"image": images, "tag": rng.choice(names, size)})
    tags.to_csv(folder / "tags.csv", index=False)
    settings = {"photos": "photos", "concepts": names, "tags": "tags.csv", "learner": learners[0]}
    run_study(folder, settings)
    print(f"Nothing to do on {size:,} photos: {run_study(folder, settings)}")


def main():
    cases = {case.__name__: case for case in (photos, features, concepts, idle)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--size", type=int)
    parser.add_argument("--learners", nargs="+", default=["tuned", "paper"])
    chosen = parser.parse_args()
    folder = WORK / f"scale-{chosen.case}"
    shutil.rmtree(folder, ignore_errors=True)
    size = {"size": chosen.size} if chosen.size else {}
    cases[chosen.case](folder, chosen.learners, **size)


if __name__ == "__main__":
    main()
