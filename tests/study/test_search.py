"""Searches within a selection and by a synonym, on made-up vectors."""

from types import SimpleNamespace

import numpy as np
import pytest

from search_or_label.library.library import Library
from search_or_label.ranking import average_precision
from search_or_label.settings.concepts import Concept
from search_or_label.study import search
from search_or_label.study.selection import search_by_text
from tests.models.test_regions import COMPANION, EVERYDAY, KEYS, PHOTOS, SHOWN, THING, space_of


@pytest.fixture
def snapshot(monkeypatch):
    """Its second concept is in `SHOWN`. No text can be embedded."""
    monkeypatch.setattr(search, "embeds_text", lambda *_: True)
    monkeypatch.setattr(search.Search, "_everyday", np.mean(EVERYDAY, axis=0))
    rows = np.arange(PHOTOS)
    catalogue = {"images": rows.astype(str), "keys": KEYS, "rows": rows, "shards": 0 * rows}
    library = Library.from_catalogue(catalogue | {"shard_names": np.array(["0"])})
    spaces = [space_of(names=[COMPANION, THING])]
    collection = SimpleNamespace(spaces=spaces, search=search.Search(None, library, spaces, "cpu"))
    concepts = [Concept(name="other"), Concept(name="thing", synonyms=["Whatsit"])]
    return SimpleNamespace(collection=collection, concepts=concepts)


def test_a_synonym_finds_its_concepts_photos(snapshot):
    assert SHOWN[search_by_text(snapshot, " whatsit", 20, search.Scope()).photos].all()


def test_a_search_looks_into_the_regions_of_its_selection(snapshot, monkeypatch):
    wholes = snapshot.collection.spaces[0].features[np.arange(PHOTOS)] @ THING
    within = wholes < np.median(wholes)
    monkeypatch.setattr(search, "most_looked_into", lambda _: PHOTOS // 2)
    found = search_by_text(snapshot, "whatsit", PHOTOS // 2, search.Scope(within))
    assert sorted(found.photos) == np.flatnonzero(within).tolist()
    by_regions = average_precision(SHOWN[found.photos], found.table["score"].to_numpy())
    assert by_regions > 2 * average_precision(SHOWN[within], wholes[within])
