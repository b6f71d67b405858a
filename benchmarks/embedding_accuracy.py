"""What each model, precision and size is worth, and whether a cascade of two would pay.

Usage: python -m benchmarks.embedding_accuracy [--photos 2000] [--cascade] [siglip:int8:160 ...]
"""

import argparse
import time
from functools import cache

import numpy as np
from sklearn.linear_model import RidgeCV

from benchmarks.coco_study import SEEDS, WORK, coco_truth, data_folder
from search_or_label.features.decoding import decode, to_jpeg
from search_or_label.features.runtimes import open_embedder
from search_or_label.features.weights import model_folder
from search_or_label.labels.settling import HumanLabels
from search_or_label.library.finder import PhotoFinder
from search_or_label.models.basis import MappedPhotos
from search_or_label.models.evidence import Evidence, SpaceView
from search_or_label.models.learners import LEARNERS
from search_or_label.quality.thresholds import cut_scores
from search_or_label.quality.weighing import Belief
from search_or_label.ranking import average_precision
from search_or_label.sampling import keys_of
from search_or_label.settings.concepts import Concept
from search_or_label.settings.inputs import DEFAULT_MODELS, SIGLIP_2

MODELS = DEFAULT_MODELS | {"siglip2": SIGLIP_2}
VARIANTS = ["dinov2:bfloat16", "dinov2:int8", "siglip:bfloat16", "siglip:int8", "siglip2:int8"]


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
        return [None] * truth.shape[1]
    return [embedder_of(variant).embed_name(name.replace("_", " ")) for name in truth]


def mean_average_precisions(vectors, names, truth):
    """Of `best` with every photo labelled, out of fold, and of `zero_shot`."""
    found = {"best": [], "zero_shot": []}
    for seed in SEEDS:
        keys = keys_of(truth.index, seed)
        space = MappedPhotos(vectors, keys)
        for name, present in zip(names, truth.to_numpy().T, strict=True):
            evidence = Evidence(keys, present.astype(np.int8), np.zeros_like(present))
            scores = LEARNERS["tuned"].scores([SpaceView(space, name_vector=name)], evidence)
            for model in found.keys() & scores.keys():
                found[model].append(average_precision(present, scores[model]))
    return ", ".join(f"{model} {np.mean(own):.4f}" for model, own in found.items() if own)


def exported_f1(vectors, names, truth):
    """With the names alone, at the thresholds that `export` would guess."""
    blank, f1 = Evidence.blank(keys_of(truth.index, 0)), []
    space = MappedPhotos(vectors, blank.keys)
    for name, concept in zip(names, truth, strict=True):
        best = LEARNERS["tuned"].scores([SpaceView(space, name_vector=name)], blank)["best"]
        frequency, present = Concept(name=concept).expected_frequency, truth[concept].to_numpy()
        settled = HumanLabels().settle(PhotoFinder(truth.index), blank.tagged)
        belief = Belief.of(settled.answers, best, {}, settled.unsampled, frequency)
        tagged = best >= cut_scores(best, blank.labels, belief, None, None).threshold
        f1.append(2 * (tagged & present).sum() / (tagged.sum() + present.sum()))
    return np.mean(f1)


def cascade(truth, small="dinov2:int8:140", large="siglip:int8"):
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
        again, mixed = np.argsort(ranks)[: round(share * len(truth))], mapped.astype(np.float32)
        mixed[again] = exact[again]
        print(f"The large model on {share:.0%}: F1 {exported_f1(mixed, names, truth):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=VARIANTS)
    parser.add_argument("--photos", type=int, default=2000)
    parser.add_argument("--cascade", action="store_true")
    chosen = parser.parse_args()
    truth = coco_truth()[: chosen.photos]
    if chosen.cascade:
        return cascade(truth)
    for variant in chosen.variants:
        vectors, names = embedded(variant, truth.index), names_of(variant, truth)
        print(f"{variant}: MAP of {mean_average_precisions(vectors, names, truth)}", flush=True)
    return None


if __name__ == "__main__":
    main()
