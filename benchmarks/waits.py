"""What a user waits for, and whether the product's forecasts of it are true.

Usage: python -m benchmarks.waits {first-run,first-search,relabel}
"""

import argparse
import os
import re
import shutil
import sys
import time

import yaml

from benchmarks.annotator import browse_until_done, forget_labels
from benchmarks.coco_arrays import reuse_features
from benchmarks.coco_study import SIGLIP, WORK, coco_truth, link_coco, timed
from search_or_label.features.decoding import decode, to_jpeg
from search_or_label.features.runtimes import load_embedder
from search_or_label.files import read_json
from search_or_label.layout import Layout
from tests.workbench.studies import served

COMMAND = [sys.executable, "-m", "search_or_label"]
SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600}
CONCEPTS = ["airplane", "bicycle", "bird", "boat", "bus", "car", "cat", "dog", "horse"]


def stated_seconds(text):
    amount, unit = re.search(r"about ([\d.]+) (\w+)", text).groups()
    return float(amount) * SECONDS[unit]


def tell_the_clock(log, whole):
    for minutes, seconds, rest in re.findall(r"\[0:(\d+):(\d+)] (\d+% done.*)", log):
        if (spent := 60 * int(minutes) + int(seconds)) >= whole / 10:
            print(f"At a tenth: {stated_seconds(rest):.0f} s left, truly {whole - spent:.0f} s")
            return


def first_run():
    """1,500 photos and 9 concepts with `dinov2`, whose model is cached."""
    folder = WORK / "waits-first-run"
    shutil.rmtree(folder, ignore_errors=True)
    link_coco(folder, 1500, 100)
    timed(
        [*COMMAND, "init", "photos", "--concepts", *CONCEPTS, "--web=web", "--spaces=dinov2"],
        folder,
    )
    forecast = stated_seconds((folder / "run.log").read_text())
    run = timed([*COMMAND, "run"], folder)
    print(f"Forecast {forecast:.0f} s, took {run.seconds:.0f} s and {run.peak_megabytes:.0f} MB")
    tell_the_clock((folder / "run.log").read_text(), run.seconds)
    layout = Layout(folder)
    files = [path for shard in layout.listing.glob("*") for path in read_json(shard)["paths"]]
    start, embedder = (
        time.perf_counter(),
        load_embedder(read_json(layout.weights("dinov2")), folder),
    )
    embedder.embed_photos(to_jpeg(decode(folder / file)) for file in files)
    alone = time.perf_counter() - start
    print(f"Embedding alone: {alone:.0f} s, so {run.seconds / alone:.2f} times")


def first_search():
    """`open` on 8,000 photos with SigLIP 2, whose model is cached."""
    folder = WORK / "waits-first-search"
    shutil.rmtree(folder, ignore_errors=True)
    link_coco(folder, web_images=0)
    (folder / "study.yaml").write_text(yaml.safe_dump({"photos": "photos", "spaces": SIGLIP}))
    start = time.perf_counter()
    with served(folder, set(), subcommand="open") as (_, client):
        while not client.get("/api/search?text=dog").is_success:
            if failure := client.read("run")["failure"]:
                sys.exit(failure)
            time.sleep(0.5)
        first, photos = time.perf_counter() - start, client.read("study")["photos"]
        print(f"The first search, among {photos} photos, after {first:.0f} s")


def relabel():
    """The run after ten minutes of labelling: 8,000 photos and 9 concepts with `dinov2`."""
    folder = WORK / "waits-relabel"
    reuse_features(folder, "dinov2")
    link_coco(folder)
    forget_labels(folder)
    settings = {"photos": "photos", "concepts": CONCEPTS, "web": {"folder": "web"}}
    settings |= {"spaces": ["dinov2"], "budget_hours": 1 / 6}
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))
    timed([*COMMAND, "run"], folder)
    browse_until_done(folder, coco_truth())
    print(f"{timed([*COMMAND, 'run'], folder).seconds:.1f} s")


if __name__ == "__main__":
    cases = {"first-run": first_run, "first-search": first_search, "relabel": relabel}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    os.environ.pop("OMP_NUM_THREADS", None)
    cases[parser.parse_args().case]()
