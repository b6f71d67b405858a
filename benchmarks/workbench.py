"""What one waits for in the workbench, and how soon a concept is learnt from three photos.

Usage: python -m benchmarks.workbench search | new-concept | three-examples
"""

import argparse
import shutil
import time

import numpy as np
import pandas as pd
import yaml

from benchmarks.annotator import forget_labels
from benchmarks.checkouts import CURRENT
from benchmarks.coco_study import WORK, coco_truth, link_coco, run_study
from benchmarks.engine import synthetic_study
from search_or_label.features.runtimes import load_embedder
from search_or_label.files import read_json
from search_or_label.labels.timing import Timings, browsing_seconds
from search_or_label.layout import Layout
from search_or_label.ranking import average_precision, highest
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
        index, seconds = Index(features, standardises=False), []
        for text in ["warming up", *texts]:
            start = time.perf_counter()
            highest(index.cosines(embedder.embed_names([text])[0]), 50)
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


def three_examples():
    """Both APs are taken on the photos that the live concept was never told about."""
    folder, truth, rng = WORK / "workbench-examples", coco_truth(), np.random.default_rng(0)
    if not folder.exists() and (embedded := WORK / "coco-dinov2/results").exists():
        shutil.copytree(embedded, folder / "results")
    link_coco(folder)
    forget_labels(folder)
    cells, settings = truth.stack(), {"photos": "photos", "spaces": ["dinov2"]}
    cells[cells].index.to_frame().to_csv(
        folder / "all.csv", index=False, header=["image", "concept"]
    )
    run_study(
        folder, settings | {"labels": "all.csv", "labels_complete": True}, "results/evaluation.csv"
    )
    full = pd.read_parquet(folder / "results/scores", columns=["image", "concept", "best"])
    full = full.pivot_table("best", "image", "concept", observed=True)

    settings |= {"concepts": ["nothing"], "budget_hours": 100}
    run_study(folder, settings, "results/quality.csv", "features")
    rows = {}
    for number, (concept, present) in enumerate(truth.items()):
        (folder / "study.yaml").write_text(yaml.safe_dump(settings))
        name, shown = f"thing {number}", present.index[present]
        with served(folder, {(image, name) for image in shown}) as (_, client):
            told, scores = teach(client, name, rng.choice(shown, 3, replace=False).tolist())
        untold = present.drop(told)
        rows[concept] = {
            "live": average_precision(untold.to_numpy(), scores[untold.index].to_numpy()),
            "fully labelled": average_precision(
                untold.to_numpy(), full[concept][untold.index].to_numpy()
            ),
        }
    table = pd.DataFrame(rows).T.assign(share=lambda aps: aps["live"] / aps["fully labelled"])
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


def teach(client, name, examples):
    """Add a concept and label it. Return the photos that it was told about, and all scores."""
    client.write("concepts", name=name, examples=examples)
    told, spent = set(examples), 0.0
    while spent < TEACHING_SECONDS and (task := client.task(concept=name))["mode"] != "done":
        seconds = browsing_seconds(len(task["images"]), len(client.true_answer(task)), Timings())
        client.answer(task, seconds=seconds)
        told, spent = told | set(task["images"]), spent + seconds
    ranking = client.read("tags", concept=name, view="all")
    return list(told), pd.Series(ranking["scores"], ranking["images"])


if __name__ == "__main__":
    cases = {"search": search, "new-concept": new_concept, "three-examples": three_examples}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    cases[parser.parse_args().case]()
