"""Concepts' names in a space that embeds text. Each is embedded once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Floats
from search_or_label.cache import code_digest, digest
from search_or_label.errors import StudyError
from search_or_label.features.runtimes import load_embedder
from search_or_label.files import cache_folder, read_json
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.settings.inputs import Device

EVERYDAY_WORDS = """
man woman child baby crowd face hand family dog cat horse cow bird fish insect flower tree grass
leaf forest mountain hill field garden park beach sea river lake sky cloud sunset snow rain rock
sand fire night street road bridge house tower church wall door window roof fence stairs room
kitchen office shop market restaurant stadium factory farm city village car truck bus bicycle
boat train airplane wheel machine tool table chair bed sofa shelf lamp box bag bottle cup plate
book computer phone screen clock toy ball guitar painting statue sign flag map document drawing
pattern fabric wood metal glass plastic paper shirt dress hat shoe jewellery bread cake fruit
vegetable meat drink meal party wedding concert game
""".split()  # noqa: SIM905
"""What a name's cosines are measured against. The fitted scale of names holds for this list."""

_AT_HOME_FROM = 0.15
"""A word that is less like the level above it may have been taken in another sense."""
_WEIGHT_OF_THE_SENSE = 2
_NAMES_A_SAVE = 256


def concept_vectors(
    layout: Layout, space: str, concepts: Sequence[Concept], device: Device
) -> tuple[list[Floats], Floats]:
    """Return a vector for each concept, and (words, d) for the `EVERYDAY_WORDS`.

    Half of it is the name, and half any synonyms. A keyword is read with its level, as in
    "crane, Birds", only where its sense is in doubt: elsewhere that would pull in its siblings.
    """

    def embedded(texts: Iterable[str]) -> dict[str, Floats]:
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, name_vectors(layout, space, distinct, device), strict=True))

    keywords = Counter(name_key(concept.spoken_name) for concept in concepts)
    levels = {n: level for n, concept in enumerate(concepts) if (level := _level_above(concept))}
    words = (word for concept in concepts for word in (concept.spoken_name, *concept.synonyms))
    vectors = embedded([*EVERYDAY_WORDS, *words, *levels.values()])
    everyday = np.array([vectors[word] for word in EVERYDAY_WORDS])

    def likeness(first: str, second: str) -> float:
        mean = everyday.mean(axis=0)
        return float(_unit(vectors[first] - mean) @ _unit(vectors[second] - mean))

    readings = [[concept.spoken_name] for concept in concepts]
    for number, level in levels.items():
        (word,) = readings[number]
        if keywords[name_key(word)] > 1:
            readings[number] = [f"{word}, {level}"]
        elif word.isalpha() and likeness(word, level) < _AT_HOME_FROM:
            readings[number] += [f"{word}, {level}"] * _WEIGHT_OF_THE_SENSE
    vectors |= embedded(chain.from_iterable(readings))

    def vector_of(concept: Concept, reading: list[str]) -> Floats:
        if len(reading) == 1 and not concept.synonyms:
            return vectors[reading[0]]
        halves = filter(None, (reading, concept.synonyms))
        return _unit(np.sum([np.mean([vectors[text] for text in half], 0) for half in halves], 0))

    return list(map(vector_of, concepts, readings)), everyday


def name_vectors(
    layout: Layout, space: str, names: Sequence[str], device: Device = "auto"
) -> list[Floats]:
    """Return a vector for each name. Only those that are stored nowhere are embedded."""
    weights, path = read_json(layout.weights(space)), layout.name_vectors(space)
    model = _model_digest(layout, space)
    vectors = _read_vectors(path, model)
    missing = sorted(set(names) - vectors.keys())
    shared = _read_vectors(_shared_file(model), model) if missing else {}
    # Thousands take minutes, which an interrupted run should not lose.
    for start in range(0, len(missing), _NAMES_A_SAVE):
        part = missing[start : start + _NAMES_A_SAVE]
        vectors |= {name: shared[name] for name in part if name in shared}
        if new := [name for name in part if name not in shared]:
            embedder = load_embedder(weights, layout.root, device)
            vectors |= zip(new, embedder.embed_names(new), strict=True)
        _write_vectors(path, model, vectors)
    return [vectors[name] for name in names]


def share_vectors(layout: Layout, space: str, concepts: Sequence[Concept]) -> None:
    """Keep those of built-in concepts for this machine's other studies. A user's names stay."""
    model, texts = _model_digest(layout, space), set(EVERYDAY_WORDS)
    for concept in concepts:
        word, level = concept.spoken_name, _level_above(concept)
        texts |= {word, *concept.synonyms, level, f"{word}, {level}"}
    stored = _read_vectors(layout.name_vectors(space), model)
    vectors = {text: vector for text, vector in stored.items() if text in texts}
    if vectors.keys() - _read_vectors(_shared_file(model), model).keys():
        _write_vectors(_shared_file(model), model, vectors)


def embeds_text(layout: Layout, space: str) -> bool:
    return bool(read_json(layout.space_plan(space)).get("embeds_text"))


def _level_above(concept: Concept) -> str:
    """Empty if there is none, or if the user has said what to look for in other words."""
    if len(concept.path) < 2 or name_key(concept.path[-1]) != name_key(concept.spoken_name):
        return ""
    return concept.path[-2]


def _unit(vector: Floats) -> Floats:
    return vector / max(np.linalg.norm(vector), np.float32(1e-12))


def _model_digest(layout: Layout, space: str) -> str:
    return digest([read_json(layout.weights(space)), code_digest("features.embedding")])


def _shared_file(model: str) -> Path:
    return cache_folder() / f"names/{model}.h5"


def _read_vectors(path: Path, model: str) -> dict[str, Floats]:
    with suppress(StudyError):
        stored = hdf5.read_arrays(path)
        if stored["model"][0] == model:
            return dict(zip(stored["names"], stored["vectors"], strict=True))
    return {}


def _write_vectors(path: Path, model: str, vectors: dict[str, Floats]) -> None:
    matrix = np.array(list(vectors.values()))
    with suppress(OSError):
        hdf5.write_arrays(path, {"model": [model], "names": list(vectors), "vectors": matrix})
