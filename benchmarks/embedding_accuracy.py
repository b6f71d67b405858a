"""What each model, precision and size is worth, and whether a cascade of two would pay.

Usage: python -m benchmarks.embedding_accuracy [--photos 2000] [--cascade | --mixed] [VARIANT ...]
A variant is such as siglip:int8:160.
"""

import argparse
import time
from functools import cache

import numpy as np
from sklearn.linear_model import RidgeCV

from benchmarks.coco_study import SEEDS, WORK, coco_truth, data_folder
from benchmarks.in_memory import model_of, tags_after
from search_or_label.features.decoding import decode, to_jpeg
from search_or_label.features.runtimes import open_embedder
from search_or_label.features.weights import model_folder
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.spaces import FeatureSpace
from search_or_label.ranking import average_precision
from search_or_label.sampling import keys_of
from search_or_label.settings.inputs import DEFAULT_MODELS, SIGLIP_2

MODELS = DEFAULT_MODELS | {"siglip2": SIGLIP_2}
VARIANTS = ["dinov2:float32", "dinov2:int8", "siglip2:float32", "siglip2:int8", "siglip2:int8:160"]


@cache
def embedder_of(variant):
    model, precision, *size = variant.split(":")
    return open_embedder(model_folder(MODELS[model]), precision, int(size[0]) if size else None)


def embedded(variant, images):
    """The vectors are kept in `BENCHMARK_DIR`."""
    if not (path := WORK / f"vectors/{variant}-{len(images)}.npy").exists():
        copies = [to_jpeg(decode(data_folder("coco") / "photos" / image)) for image in images]
        embedder_of(variant).embed_photos(copies[:4])
        path.parent.mkdir(parents=True, exist_ok=True)
        start = time.perf_counter()
        np.save(path, embedder_of(variant).embed_photos(copies))
        print(f"{variant}: {len(images) / (time.perf_counter() - start):.1f} photos a second")
    return np.load(path)


def names_of(variant, truth):
    if variant.startswith("dinov2"):
        return []
    return embedder_of(variant).embed_names([name.replace("_", " ") for name in truth])


def space_of(vectors, names, keys):
    return FeatureSpace.of_views("embedding", [SpaceView(vectors)], keys, names)


def mean_average_precisions(vectors, names, truth):
    """Of `best` with every photo labelled, out of fold, and of `zero_shot`."""
    found = {"best": [], "zero_shot": []}
    for seed in SEEDS:
        keys = keys_of(truth.index, seed)
        shown, untagged = truth.to_numpy().T, np.zeros(len(keys), dtype=bool)
        evidence = [Evidence(keys, present.astype(np.int8), untagged) for present in shown]
        columns = model_of([space_of(vectors, names, keys)], evidence).fit()
        for column, present in zip(columns, shown, strict=True):
            scores = column.scores
            for model in found.keys() & scores.keys():
                found[model].append(average_precision(present, scores[model]))
    return ", ".join(f"{model} {np.mean(aps):.4f}" for model, aps in found.items() if aps)


def exported_f1(vectors, names, truth):
    """With the names alone, at the thresholds that `export` would guess."""
    tags = tags_after([], [space_of(vectors, names, keys_of(truth.index, 0))], list(truth))
    tagged, present = np.column_stack([concept.tagged for concept in tags]), truth.to_numpy()
    return np.mean(2 * (tagged & present).sum(axis=0) / (tagged.sum(axis=0) + present.sum(axis=0)))


def cascade(truth, small="dinov2:int8:140", large="siglip2:int8"):
    """Map the small model to the large on a sample, and embed again what ranks high by any name."""
    rough, exact, names = (
        embedded(small, truth.index),
        embedded(large, truth.index),
        names_of(large, truth),
    )
    sample = np.argsort(keys_of(truth.index, 0))[: len(truth) // 10]
    mapped = RidgeCV([0.1, 0.3, 1, 3]).fit(rough[sample], exact[sample]).predict(rough)
    mapped /= np.linalg.norm(mapped, axis=1, keepdims=True)
    ranks = (-mapped @ np.transpose(names)).argsort(axis=0).argsort(axis=0).min(axis=1)
    ranks[sample] = -1
    for share in (0.1, 0.3, 0.5, 0.7, 1):
        again, both = np.argsort(ranks)[: round(share * len(truth))], mapped.astype(np.float32)
        both[again] = exact[again]
        print(f"The large model on {share:.0%}: F1 {exported_f1(both, names, truth):.3f}")


def mixed(variant, truth):
    """A study in int8 whose later photos, a half, were embedded where there is no OpenVINO."""
    rounded = embedded(variant, truth.index)
    exact = embedded(variant.replace("int8", "float32"), truth.index)
    cosines, names = (rounded * exact).sum(axis=1), names_of(variant, truth)
    print(f"{variant}: cosine with float32 {cosines.mean():.4f}, at least {cosines.min():.4f}")
    is_later = np.arange(len(truth))[:, None] % 2
    for name, vectors in {"int8": rounded, "mixed": np.where(is_later, exact, rounded)}.items():
        print(f"  {name}: MAP of {mean_average_precisions(vectors, names, truth)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=VARIANTS)
    parser.add_argument("--photos", type=int, default=2000)
    parser.add_argument("--cascade", action="store_true")
    parser.add_argument("--mixed", action="store_true")
    chosen = parser.parse_args()
    truth = coco_truth()[: chosen.photos]
    if chosen.cascade:
        return cascade(truth)
    for variant in chosen.variants:
        if chosen.mixed:
            mixed(variant, truth)
            continue
        vectors, names = embedded(variant, truth.index), names_of(variant, truth)
        print(f"{variant}: MAP of {mean_average_precisions(vectors, names, truth)}", flush=True)
    return None


if __name__ == "__main__":
    main()
