"""Each concept's name is embedded once, and all new ones in one batch."""

from types import SimpleNamespace

import numpy as np
import pytest

from search_or_label.features import names
from search_or_label.files import write_json
from search_or_label.layout import Layout


@pytest.fixture
def batches(folder, monkeypatch):
    """The lists of names that a stand-in for the model has been given."""
    given = []

    def embed_names(texts):
        given.append(list(texts))
        return np.array([[len(text), ord(text[0])] for text in texts], dtype=np.float32)

    monkeypatch.setattr(names, "load_embedder", lambda *_: SimpleNamespace(embed_names=embed_names))
    write_json(Layout().weights("siglip"), {"model": "first"})
    return given


def vectors(*texts):
    return [vector.tolist() for vector in names.name_vectors(Layout(), "siglip", texts)]


def test_only_new_names_are_embedded_and_those_together(batches):
    assert vectors("dog", "bird", "dog") == [[3, 100], [4, 98], [3, 100]]
    assert vectors("犬", "bird", "ant") == [[1, 29356], [4, 98], [3, 97]]
    assert vectors("dog", "犬") == [[3, 100], [1, 29356]]
    assert batches == [["bird", "dog"], ["ant", "犬"]]


def test_another_model_or_a_damaged_file_has_them_embedded_again(batches):
    vectors("dog")
    write_json(Layout().weights("siglip"), {"model": "second"})
    vectors("dog")
    Layout().name_vectors("siglip").write_text("damaged")
    assert vectors("dog") == vectors("dog") == [[3, 100]]
    assert batches == [["dog"]] * 3
