"""The coco study as arrays: its own concepts, and its photos as a source of made-up ones."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.coco_study import SIGLIP, WORK, coco_settings, data_folder, link_coco, run_study
from benchmarks.verdict_concepts import Concept, Source
from search_or_label.arrays import PRESENT
from search_or_label.layout import Layout
from search_or_label.study.snapshot import Snapshot

SPACES = {"classic": ["color", "texture", "edge"], "dinov2": ["dinov2"], "siglip": SIGLIP}


def add_arguments(parser):
    parser.add_argument("--features", choices=SPACES, nargs="+", default=list(SPACES))
    parser.add_argument("--photos", type=int, help="use only the first N photos")
    parser.add_argument("--web-images", type=int, help="use only the first N of each concept")


def reuse_features(folder, features):
    """Start a study with the results of `described_coco`, to embed no photo twice."""
    if not folder.exists() and (results := WORK / f"coco-{features}/results").exists():
        shutil.copytree(results, folder / "results")


def described_coco(features, options, seed=0):
    """Have the workflow describe the photos, and return the study's snapshot."""
    folder, spaces = WORK / f"coco-{features}", SPACES[features]
    link_coco(folder, options.photos, options.web_images)
    settings = coco_settings(photos="photos", web={"folder": "web"}, spaces=spaces, seed=seed)
    run_study(folder, settings, "results/evaluation.csv", "--omit-from", "fit_basis")
    return Snapshot.planned(Layout(folder))


def read_coco(features, options, seed=0):
    """Return the photos' ids, and the study's concepts."""
    snapshot = described_coco(features, options, seed)
    collection, library = snapshot.collection, snapshot.library
    photos = [space.features[np.arange(len(library))] for space in collection.spaces]
    concepts = []
    for number, labels in enumerate(snapshot.labels):
        views = [
            replace(space.view(number), photos=rows)
            for space, rows in zip(collection.spaces, photos, strict=True)
        ]
        names = [
            space.names().vectors[number] if space.names else None for space in collection.spaces
        ]
        present, tagged = labels.states == PRESENT, collection.rough_tags(number)
        concepts.append(Concept(library.keys, present, tagged, views, names))
    return list(library.images), concepts


def coco_source(images, concepts):
    """All 18 of the labelled classes, with the study's real features."""
    tables = [data_folder("coco") / name for name in ("labels.csv", "labels_without_web.csv")]
    labels = pd.concat(map(pd.read_csv, tables))
    shown = pd.crosstab(labels["image"], labels["concept"]).reindex(images).gt(0).to_numpy()
    spaces = [view.photos for view in concepts[0].views]
    return Source(spaces, shown, np.arange(shown.shape[1]), strengthen=False)
