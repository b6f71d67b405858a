"""Embedding against the plain transformers pipeline in float32: speed, and what it costs in MAP.

Usage: python -m benchmarks.embedding_speed [--space dinov2] [--photos 2000] [--sizes 224]
"""

import argparse
import itertools
import time

import numpy as np
import pandas as pd
import torch
import transformers
from PIL import Image

from benchmarks.coco_study import SEEDS, data_folder
from search_or_label.features.decoding import decode, from_jpeg, to_jpeg
from search_or_label.features.embedding import Embedder
from search_or_label.features.weights import model_folder, precision_and_size
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.learners import LEARNERS
from search_or_label.models.ranking import average_precision
from search_or_label.models.sampling import keys_of
from search_or_label.study.config.inputs import DEFAULT_MODELS, Space

PHOTOS_A_TURN = 40


def product(folder, precision, size):
    embedder = Embedder(folder, precision, size)
    return lambda paths: embedder.embed_photos(from_jpeg(to_jpeg(decode(p))) for p in paths)


def plain(folder):
    pipeline = transformers.pipeline("image-feature-extraction", folder, dtype=torch.float32)
    pipeline.model = getattr(pipeline.model, "vision_model", pipeline.model)

    def embed(paths):
        pictures = (Image.open(path).convert("RGB") for path in paths)
        vectors = np.array([pipeline(picture, pool=True)[0] for picture in pictures], np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return embed


def mean_average_precision(vectors, paths):
    images = pd.Series([path.name for path in paths])
    labels, precisions = pd.read_csv(data_folder("coco") / "labels.csv"), []
    for seed, (_, rows) in itertools.product(SEEDS, labels.groupby("concept")):
        present = images.isin(rows["image"]).to_numpy()
        evidence = Evidence(
            keys_of(images, seed=seed), present.astype(np.int8), np.zeros_like(present)
        )
        if "annotation" in (scores := LEARNERS["tuned"].train(SpaceView(vectors), evidence)):
            precisions.append(average_precision(present, scores["annotation"]))
    return np.mean(precisions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--space", choices=DEFAULT_MODELS, default="dinov2")
    parser.add_argument("--photos", type=int, default=2000)
    parser.add_argument("--sizes", type=int, nargs="*", default=[], help="also try these")
    chosen = parser.parse_args()
    paths = sorted((data_folder("coco") / "photos").iterdir())[: chosen.photos]
    folder = model_folder(DEFAULT_MODELS[chosen.space], needs_text=False)
    methods = {"plain": plain(folder)}
    for asked in (None, *chosen.sizes):
        precision, size = precision_and_size(Space(name=chosen.space, size=asked))
        methods[f"product, {precision}, size {size or 'own'}"] = product(folder, precision, size)

    seconds, vectors = dict.fromkeys(methods, 0.0), {name: [] for name in methods}
    # The methods take turns, so that a change in the machine's speed is felt by all.
    for first in range(0, len(paths), PHOTOS_A_TURN):
        for name, embed in methods.items():
            start = time.perf_counter()
            vectors[name].append(embed(paths[first : first + PHOTOS_A_TURN]))
            seconds[name] += time.perf_counter() - start
    for name, spent in seconds.items():
        accuracy = mean_average_precision(np.concatenate(vectors[name]), paths)
        speed = f"{len(paths) / spent:.1f} photos a second ({seconds['plain'] / spent:.2f} times)"
        print(f"{name}: {speed}, MAP {accuracy:.4f}")


if __name__ == "__main__":
    main()
