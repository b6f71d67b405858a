"""Made-up studies, carved out of labelled data, on which the true gain of labelling is known.

A study takes some of a data set's rows as its collection. A concept is one keyword, or a union of
a few. Its "web images" are a biased, noisy pick of the other rows, and its tags are its labels,
thinned and polluted. Every degree of bias and noise is drawn at random.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.coco_study import data_folder
from search_or_label.models.evidence import SpaceView, WebImages

CONCEPTS_A_STUDY = 12
FEWEST_POSITIVES = 20
COMPONENTS = 48


@dataclass(frozen=True)
class Source:
    """Labelled data: features (n, d) for each space, and which rows show each keyword (n, k)."""

    spaces: list
    shown: np.ndarray
    usable: np.ndarray
    """The keywords that concepts may be made of."""
    strengthen: bool


@dataclass(frozen=True)
class Concept:
    """It has a view for each space, and a name vector too, which is None if that reads no text."""

    keys: np.ndarray
    present: np.ndarray
    tagged: np.ndarray
    views: list
    name_vectors: list


def keyword_source(name, half):
    """corel16k or mediamill2k, with the `fit` half of its keywords or the `check` half."""
    features = pd.read_parquet(data_folder(name) / "features.parquet")
    labels = pd.read_csv(data_folder(name) / "labels.csv")
    shown = pd.crosstab(labels["image"], labels["concept"]).reindex(features["image"]).gt(0)
    in_fit = np.array([hashlib.sha256(word.encode()).digest()[0] % 2 == 0 for word in shown])
    values = np.stack(features["features"]).astype(np.float32)
    values -= values.mean(axis=0)
    values = values @ np.linalg.eigh(values.T @ values)[1][:, -COMPONENTS:]
    usable = np.flatnonzero(in_fit == (half == "fit"))
    return Source([values / values.std(axis=0)], shown.to_numpy(), usable, strengthen=True)


def made_up_study(source, seed):
    """Yield the concepts of one study."""
    rng = np.random.default_rng(seed)
    spaces, visible = source.spaces, source.shown.astype(np.float32)
    strengthened = source.strengthen and rng.random() < 0.62
    if strengthened:
        embedding, visible = _synthetic_embedding(source.shown, rng)
        spaces = [embedding, *spaces] if rng.random() < 0.3 else [embedding]
    elif source.strengthen and rng.random() < 0.5:
        spaces = [spaces[0][:, start::3] for start in range(3)]
    rows = rng.permutation(len(visible))
    size = int(min(_log_uniform(rng, 1000, 6000), 0.65 * len(rows)))
    inside, outside = rows[:size], rows[size:]
    photos, keys = [space[inside] for space in spaces], _keys(size, rng)
    web_look = _look(spaces, rng)
    background = rng.choice(outside, 300, replace=False) if rng.random() < 0.6 else None
    embeds_text = strengthened and rng.random() < 0.7
    # One collection's tags were made in one way, so its concepts' tags are alike in quality.
    tag_habits, name_error = rng.random(2), _log_uniform(rng, 0.05, 0.7)

    for _ in range(CONCEPTS_A_STUDY):
        words = _keywords(source, inside, outside, rng)
        present, salience = source.shown[:, words].any(axis=1), visible[:, words].max(axis=1)
        lookalike = _lookalikes(source.shown, present, rng)
        results = outside[_search(spaces[0][outside], salience[outside], lookalike[outside], rng)]
        result_keys, other_keys = _keys(len(results), rng), _keys(300, rng)
        name = None
        if embeds_text:
            name = _name_vector(spaces[0][outside], salience[outside], name_error, rng)
        views = [
            SpaceView(
                photos[s],
                WebImages(space[results] + web_look[s] + concept_look, result_keys),
                None
                if background is None
                else WebImages(space[background] + web_look[s], other_keys),
            )
            for s, (space, concept_look) in enumerate(zip(spaces, _look(spaces, rng), strict=True))
        ]
        tagged = _tags(salience[inside], lookalike[inside], tag_habits, rng)
        yield Concept(keys, present[inside], tagged, views, [name] + [None] * (len(views) - 1))


def _synthetic_embedding(shown, rng):
    """Features that know the keywords, as a pretrained network's do; the real ones here are weak.

    Related keywords look alike, each has a few views, and some of its instances are barely visible.
    Returns the features, and how visible each keyword is in each row.
    """
    rows, keywords = shown.shape
    families = rng.normal(size=(keywords // 4, COMPONENTS))
    directions = _unit(
        0.6 * families[rng.integers(len(families), size=keywords)]
        + rng.normal(size=(keywords, COMPONENTS))
    )
    strengths = rng.uniform(1.5, 12) * rng.lognormal(0, 0.3, keywords)
    # However good the features, they are nearly blind to some keywords.
    strengths *= np.where(rng.random(keywords) < 0.15, rng.uniform(0, 0.5, keywords), 1)
    faint = rng.random(shown.shape) < rng.uniform(0, 0.8) * rng.random(keywords)
    visible = shown * np.where(faint, rng.uniform(0.01, 0.5, shown.shape), 1)
    visible *= rng.uniform(0.7, 1.3, shown.shape)
    features = rng.normal(size=(rows, COMPONENTS))
    for word in range(keywords):
        variety = rng.uniform(0, 1.2) * _unit(rng.normal(size=(rng.integers(1, 6), COMPONENTS)))
        views, showing = _unit(directions[word] + variety), np.flatnonzero(shown[:, word])
        looks = views[rng.integers(len(views), size=len(showing))]
        features[showing] += strengths[word] * visible[showing, word, None] * looks
    features -= features.mean(axis=0)
    return features.astype(np.float32), visible


def _keywords(source, inside, outside, rng):
    while True:
        words = rng.choice(source.usable, rng.choice([1, 1, 1, 2, 3, 5]), replace=False)
        present = source.shown[:, words].any(axis=1)
        common_enough = min(present[inside].sum(), present[outside].sum()) >= FEWEST_POSITIVES
        if common_enough and present.mean() < 0.85:
            return words


def _lookalikes(shown, present, rng):
    """Rows without the concept, but with a keyword that often comes with it."""
    together = shown[present].sum(axis=0) * (shown[~present].sum(axis=0) > 30) + 1e-9
    return shown[:, rng.choice(len(together), p=together / together.sum())] & ~present


def _search(features, salience, lookalike, rng):
    """Rows that a search might return: iconic, alike among themselves, and partly off topic."""
    wanted = int(_log_uniform(rng, 30, 300))
    on_topic = rng.uniform(0.15, 1) if rng.random() < 0.6 else 1
    positives = np.flatnonzero(salience)
    hits = max(5, int(min(wanted * on_topic, rng.uniform(0.4, 1) * len(positives))))
    likeness = -np.linalg.norm(features - features[rng.choice(positives)], axis=1)
    likeness = (likeness - likeness[positives].mean()) / likeness[positives].std()
    appeal = rng.exponential(1.5) * likeness + rng.uniform(0, 3) * salience
    misses = min(int(hits * (1 - on_topic) / on_topic), (salience == 0).sum())
    chosen = [
        _draw(salience > 0, appeal, hits, rng),
        _draw(salience == 0, rng.uniform(0, 7) * lookalike, misses, rng),
    ]
    return rng.permutation(np.concatenate(chosen))


def _tags(salience, lookalike, habits, rng):
    """Tags miss the faint instances first, and the wrong ones may favour a related keyword."""
    diligence, care = np.where(rng.random(2) < 0.6, rng.random(2), habits)
    right = max(6, int((0.1 + 0.85 * diligence) * np.count_nonzero(salience)))
    precision = min(1, 0.35 + 0.85 * care)
    wrong = min(int(right * (1 - precision) / precision), (salience == 0).sum() // 3)
    tagged = np.zeros(len(salience), dtype=bool)
    tagged[_draw(salience > 0, rng.choice([0, 2, 5]) * salience, right, rng)] = True
    tagged[_draw(salience == 0, rng.choice([0, 0, 2, 4]) * lookalike, wrong, rng)] = True
    return tagged


def _look(spaces, rng):
    """What a source adds to all of its pictures, such as white borders; often nothing."""
    size = rng.uniform(0, 0.6) * (rng.random() < 0.5)
    return [(size * s.std(axis=0) * rng.normal(size=s.shape[1])).astype(np.float32) for s in spaces]


def _name_vector(features, salience, error, rng):
    """What a text encoder might give: a direction learned elsewhere, and somewhat off."""
    learned = np.linalg.solve(features.T @ features, features.T @ salience)
    miss = error * rng.lognormal(0, 0.6) * _unit(rng.normal(size=COMPONENTS))
    return _unit(_unit(learned) + miss).astype(np.float32)


def _draw(eligible, log_weights, size, rng):
    rows = np.flatnonzero(eligible)
    return rows[np.argsort(-log_weights[rows] - rng.gumbel(size=len(rows)))[:size]]


def _keys(size, rng):
    return rng.integers(2**64, size=size, dtype=np.uint64)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))
