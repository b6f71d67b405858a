"""The coco study as arrays: its own concepts, and its photos as a source of made-up ones."""

from contextlib import chdir

import numpy as np
import pandas as pd

from benchmarks.coco_study import WORK, coco_settings, data_folder, run_study
from benchmarks.verdict_concepts import Concept, Source
from search_or_label.models.evidence import SpaceView
from search_or_label.models.sampling import keys_of
from search_or_label.steps.inputs import Catalogue, read_view
from search_or_label.study.plan import Summary

SPACES = {"classic": ["color", "texture", "edge"], "dinov2": ["dinov2"], "siglip": ["siglip"]}


def read_coco(features):
    """Return the photos' ids, and each concept's (present, tagged, views)."""
    folder, spaces = WORK / f"coco-{features}", SPACES[features]
    targets = ["results/evaluation.csv", "--omit-from", "train_models"]
    run_study(folder, coco_settings(spaces=spaces), *targets)
    with chdir(folder):
        catalogue = Catalogue.read()
        photos = [catalogue.features(space)[np.arange(len(catalogue))] for space in spaces]
        concepts = []
        for key in Summary.read().concept_keys:
            views = [read_view(catalogue, key, space) for space in spaces]
            views = [
                SpaceView(own, view.web, view.background, view.name_vector)
                for own, view in zip(photos, views, strict=True)
            ]
            concepts.append((catalogue.labels(key) == 1, catalogue.tagged(key), views))
    return list(catalogue.images), concepts


def coco_concepts(coco, seed):
    images, concepts = coco
    return [Concept(keys_of(images, seed), *concept) for concept in concepts]


def coco_source(coco):
    """All 18 of the labelled classes, with the study's real features."""
    images, concepts = coco
    tables = [data_folder("coco") / name for name in ("labels.csv", "labels_without_web.csv")]
    labels = pd.concat(map(pd.read_csv, tables))
    shown = pd.crosstab(labels["image"], labels["concept"]).reindex(images).gt(0).to_numpy()
    spaces = [view.photos for view in concepts[0][2]]
    return Source(spaces, shown, np.arange(shown.shape[1]), strengthen=False)
