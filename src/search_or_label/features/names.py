"""Concepts' names in a space that embeds text. Each is embedded once."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Floats
from search_or_label.cache import code_digest, digest
from search_or_label.errors import StudyError
from search_or_label.features.runtimes import load_embedder
from search_or_label.files import read_json
from search_or_label.layout import Layout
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


def names_and_everyday_words(
    layout: Layout, space: str, names: Sequence[str], device: Device
) -> tuple[list[Floats], Floats]:
    """Return a vector for each name, and (words, d) for the `EVERYDAY_WORDS`."""
    vectors = name_vectors(layout, space, [*names, *EVERYDAY_WORDS], device)
    return vectors[: len(names)], np.array(vectors[len(names) :])


def name_vectors(
    layout: Layout, space: str, names: Sequence[str], device: Device = "auto"
) -> list[Floats]:
    """Return a vector for each name. Those that the study has not stored take one batch."""
    weights, path = read_json(layout.weights(space)), layout.name_vectors(space)
    model = digest([weights, code_digest("features.embedding")])
    vectors: dict[str, Floats] = {}
    with suppress(StudyError):
        stored = hdf5.read_arrays(path)
        if stored["model"][0] == model:
            vectors = dict(zip(stored["names"], stored["vectors"], strict=True))
    if missing := sorted(set(names) - vectors.keys()):
        embedded = load_embedder(weights, layout.root, device).embed_names(missing)
        vectors |= zip(missing, embedded, strict=True)
        matrix = np.array(list(vectors.values()))
        with suppress(OSError):
            hdf5.write_arrays(path, {"model": [model], "names": list(vectors), "vectors": matrix})
    return [vectors[name] for name in names]


def embeds_text(layout: Layout, space: str) -> bool:
    return bool(read_json(layout.space_plan(space)).get("embeds_text"))
