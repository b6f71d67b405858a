"""Kennedy et al. as a competent person would script it, for the speed benchmarks to compare with.

Full JPEG decoding, the product's working sizes, `cv2.filter2D`, `SVC` and a process pool.
Usage: python -m benchmarks.baseline STUDY_FOLDER
"""

import math
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from search_or_label.features.decoding import WORKING_SIZE
from search_or_label.features.texture import FREQUENCIES, SIDE
from search_or_label.models.paper import MOST_PER_CLASS
from tests.features.reference import gabor_kernel

KERNELS = [
    [part.astype(np.float32) for part in (kernel.real, kernel.imag)]
    for frequency in FREQUENCIES
    for kernel in (gabor_kernel(frequency, step * math.pi / 6) for step in range(6))
]


def describe(path):
    """Return a photo's colour, texture and edge features."""
    picture = cv2.imread(str(path))
    scale = min(1, WORKING_SIZE / max(picture.shape))
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return colour(picture), texture(grey), edges(grey)


def colour(picture):
    luv, moments = cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_BGR2Luv), []
    for band in np.array_split(luv, 5):
        for cell in np.array_split(band, 5, axis=1):
            mean = cell.mean(axis=(0, 1))
            centred = (cell - mean).reshape(-1, 3)
            squared = centred * centred
            moments += [mean, np.sqrt(squared.mean(0)), np.cbrt((squared * centred).mean(0))]
    return np.concatenate(moments)


def texture(grey):
    square = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    responses = (cv2.magnitude(*(cv2.filter2D(square, -1, k) for k in pair)) for pair in KERNELS)
    return np.ravel([(response.mean(), response.var()) for response in responses])


def edges(grey):
    smooth = cv2.GaussianBlur(grey, (3, 3), 0)
    on_edge = cv2.Canny(smooth, 50, 150, L2gradient=True) > 0
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order)[on_edge] for order in ((1, 0), (0, 1)))
    counts, _ = np.histogram(np.arctan2(dy, dx), bins=72, range=(-np.pi, np.pi))
    return np.append(counts, (~on_edge).sum()) / grey.size


def describe_all(pool, paths):
    return [np.array(space) for space in zip(*pool.map(describe, paths, chunksize=50), strict=True)]


def scores(features, present, others):
    rng, size = np.random.default_rng(0), min(present.sum(), (~present).sum(), MOST_PER_CLASS)
    rows = np.concatenate([rng.permutation(np.flatnonzero(c))[:size] for c in (present, ~present)])
    svm = make_pipeline(StandardScaler(), SVC(gamma="auto")).fit(features[rows], present[rows])
    return stats.zscore(svm.decision_function(others))


def out_of_fold(features, present):
    held_out = np.empty(len(present))
    for train, test in StratifiedKFold(3).split(features, present):
        held_out[test] = scores(features[train], present[train], features[test])
    return held_out


def evaluate(photos, web, background, present, tagged):
    """Return the average precision of one concept's models, and of its web cross-validation."""
    is_result = np.arange(len(web[0]) + len(background[0])) < len(web[0])
    examples = [np.concatenate(pair) for pair in zip(web, background, strict=True)]
    fused = {
        "search": sum(scores(e, is_result, p) for e, p in zip(examples, photos, strict=True)),
        "tag": sum(out_of_fold(space, tagged) for space in photos),
        "annotation": sum(out_of_fold(space, present) for space in photos),
    }
    web_cv = average_precision_score(is_result, sum(out_of_fold(e, is_result) for e in examples))
    return {model: average_precision_score(present, s) for model, s in fused.items()} | {
        "web_cv": web_cv
    }


def one_thread():
    cv2.setNumThreads(1)


def main(folder):
    """Stops at the average precisions: the predictors and their regression come free to it."""
    paths = sorted((folder / "photos").iterdir())
    names = pd.Series([path.name for path in paths])
    labels, tags = (pd.read_csv(folder / table) for table in ("labels.csv", "tags.csv"))
    with ProcessPoolExecutor(2, initializer=one_thread) as pool:
        photos = describe_all(pool, paths)
        web = {d.name: describe_all(pool, sorted(d.iterdir())) for d in (folder / "web").iterdir()}
        background = web.pop("_background")
        results = {
            concept: pool.submit(
                evaluate,
                photos,
                examples,
                background,
                names.isin(labels["image"][labels["concept"] == concept]).to_numpy(),
                names.isin(tags["image"][tags["tag"] == concept]).to_numpy(),
            )
            for concept, examples in web.items()
        }
        table = pd.DataFrame({concept: future.result() for concept, future in results.items()})
    table.T.to_csv(folder / "baseline.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
