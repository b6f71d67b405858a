"""Embedding against the plain transformers pipeline in float32: speed, and what it costs in MAP.

Usage: python -m benchmarks.embedding_speed [--space dinov2] [--photos 2000]
"""

import argparse
import time

import numpy as np
import pandas as pd
import torch
import transformers
from PIL import Image

from benchmarks.coco_study import data_folder
from search_or_label.features.decoding import decode, from_jpeg, to_jpeg
from search_or_label.features.embedding import Embedder
from search_or_label.features.precision import fastest_precision
from search_or_label.features.weights import fetch_weights
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.learners import LEARNERS
from search_or_label.models.metrics import average_precision
from search_or_label.models.sampling import keys_of
from search_or_label.study.config.spaces import DEFAULT_MODELS


def product(folder):
    embedder = Embedder(folder, fastest_precision())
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
    keys, precisions = keys_of(images, seed=0), []
    for _, rows in pd.read_csv(data_folder("coco") / "labels.csv").groupby("concept"):
        present = images.isin(rows["image"]).to_numpy()
        evidence = Evidence(keys, present.astype(np.int8), np.zeros_like(present))
        if "annotation" in (scores := LEARNERS["tuned"].train(SpaceView(vectors), evidence)):
            precisions.append(average_precision(present, scores["annotation"]))
    return np.mean(precisions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--space", choices=DEFAULT_MODELS, default="dinov2")
    parser.add_argument("--photos", type=int, default=2000)
    chosen = parser.parse_args()
    paths = sorted((data_folder("coco") / "photos").iterdir())[: chosen.photos]
    folder = fetch_weights(DEFAULT_MODELS[chosen.space], needs_text=False)
    print(f"The product computes in {fastest_precision()} on this machine.")
    for method in (product, plain):
        embed, start = method(folder), time.perf_counter()
        vectors = embed(paths)
        speed = len(paths) / (time.perf_counter() - start)
        accuracy = mean_average_precision(vectors, paths)
        print(f"{method.__name__}: {speed:.1f} photos a second, MAP {accuracy:.3f}")


if __name__ == "__main__":
    main()
