"""What a batch costs, and what it does to the other tags and to the stated precision.

Usage: python -m benchmarks.batches speed [--photos N]
       python -m benchmarks.batches truth [--field NAME]

`speed` is on synthetic features. `truth` is on a field of the panel, with a simulated annotator.
"""

import argparse
import time

import numpy as np
import pandas as pd

from benchmarks.checkouts import CURRENT
from benchmarks.coco_study import WORK
from benchmarks.engine import forget_answers, start_afresh
from benchmarks.fields import Field, f1
from benchmarks.scale import FROM_FEATURES, write_features_study

BATCH = 10_000
CONCEPTS, FEWEST_POSITIVES = 6, 30


def speed(options):
    """From the request to the reply, and from there to the concept's next tags."""
    folder, names = WORK / f"batches-{options.photos}", ["concept 0", "concept 1"]
    if not folder.exists():
        write_features_study(folder, options.photos, len(names))
    start_afresh(folder, {"spaces": FROM_FEATURES["spaces"], "tags": "tags.csv", "concepts": names})
    CURRENT.command(folder, "run", "features")
    rng = np.random.default_rng(0)
    with CURRENT.label(folder, set()) as (_, client):
        client.read("tags", concept=names[0], limit=100)
        for name, is_new in [(names[0], False)] * 3 + [("new concept", True)]:
            images = np.char.mod("%07d", rng.choice(options.photos, BATCH, replace=False)).tolist()
            start = time.perf_counter()
            client.write(
                "batches", annotator="ann", concept=name, photos={"images": images}, is_new=is_new
            )
            saved = time.perf_counter()
            client.read("tags", concept=name, limit=100)
            print(
                f"{BATCH:,} of {options.photos:,} photos, {name}: saved in {saved - start:.2f} s, "
                f"and the next tags {time.perf_counter() - saved:.2f} s later",
                flush=True,
            )


def truth(options):
    """Each concept gets two pages, then a batch, and then whichever page is asked next.

    The batch has half of the concept's photos. The careless one has as many others too, which are
    random, or in `alike` the nearest misses by the model's ranking.
    """
    field, rows = Field.open(options.field), {}
    concepts = field.some_concepts(CONCEPTS, FEWEST_POSITIVES)
    for kind in ("right", "half wrong", "half wrong, alike"):
        field.begin()
        with field.serve() as client:
            client.timeout = None
            for concept in concepts:
                client.work(most=2, concept=concept)
                images = _selection(client, concept, field.truth[concept], kind)
                shown, outside = field.truth[concept], ~field.truth.index.isin(images)
                rows[kind, "before", concept] = _measured(client, concept, shown, outside)
                client.write("batches", annotator="ann", concept=concept, photos={"images": images})
                rows[kind, "after the batch", concept] = _measured(client, concept, shown, outside)
                # A page that was chosen before the batch may still be ready.
                for _ in range(3):
                    if client.read("quality", concept=concept)["concepts"][0]["basis"] == "guess":
                        client.work(most=1, concept=concept)
                rows[kind, "once checked", concept] = _measured(client, concept, shown, outside)
    forget_answers(field.folder)
    table = pd.DataFrame(rows).T.astype(float)
    print(f"{options.field}, means over {', '.join(concepts)}")
    print(table.groupby(level=[0, 1], sort=False).mean().round(3).to_string())


def _selection(client, concept, shown, kind):
    rng = np.random.default_rng(0)
    right = rng.permutation(shown.index[shown])[: shown.sum() // 2].tolist()
    ranking = client.read("tags", concept=concept, view="all")["images"]
    others = [image for image in ranking if not shown[image]]
    wrong = {"right": [], "half wrong": rng.permutation(others).tolist()}.get(kind, others)
    return right + wrong[: len(right)]


def _measured(client, concept, shown, outside):
    tagged = shown.index.isin(client.read("tags", concept=concept)["images"])
    (stated,) = client.read("quality", concept=concept)["concepts"]
    return {
        "F1": f1(tagged, shown),
        "F1 outside": f1(tagged[outside], shown[outside]),
        "precision": shown[tagged].mean(),
        "stated": stated["precision"],
        "recall": tagged[shown].mean(),
        "stated recall": stated["recall"],
        "checked": stated["basis"] != "guess",
    }


def main():
    cases = {case.__name__: case for case in (speed, truth)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--photos", type=int, default=1_000_000)
    parser.add_argument("--field", default="coco")
    options = parser.parse_args()
    cases[options.case](options)


if __name__ == "__main__":
    main()
