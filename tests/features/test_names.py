"""Each concept's name is embedded once, and all new ones in one batch."""

from types import SimpleNamespace

import numpy as np
import pytest

from search_or_label.features import names
from search_or_label.files import write_json
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept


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


MEANINGS = {
    "crane": [1, 0, 0, 0],
    "Birds": [0, 1, 0, 0],
    "crane, Birds": [0, 1, 1, 0],
    "crane, Machines": [1, 0, 1, 0],
    "owl": [0, 1, 0, 1],
    "hooter": [0, 0, 0, 1],
}


def meant(monkeypatch, *concepts):
    def embedded(layout, space, texts, device):
        return [np.array(MEANINGS.get(text, [0, 0, 0, 0]), np.float32) for text in texts]

    monkeypatch.setattr(names, "name_vectors", embedded)
    concepts = list(map(Concept.model_validate, concepts))
    return np.round(names.concept_vectors(Layout(), "siglip", concepts, "cpu")[0], 2)


def test_namesakes_are_read_with_their_levels(monkeypatch):
    cranes = [
        {"name": f"crane ({level})", "looks_for": "crane", "path": [level, "crane"]}
        for level in ("Birds", "Machines")
    ]
    assert meant(monkeypatch, *cranes).tolist() == [[0, 1, 1, 0], [1, 0, 1, 0]]


def test_a_level_gives_its_sense_only_to_a_word_that_does_not_fit_it(monkeypatch):
    crane, owl = meant(monkeypatch, *({"name": n, "path": ["Birds", n]} for n in ("crane", "owl")))
    assert crane == pytest.approx([1 / 3, 2 / 3, 2 / 3, 0], abs=0.01)
    assert owl.tolist() == MEANINGS["owl"]


def test_synonyms_are_half_of_a_concepts_vector(monkeypatch):
    (owl,) = meant(monkeypatch, {"name": "owl", "synonyms": ["hooter"]})
    assert owl == pytest.approx(np.array([0, 1, 0, 2]) / 5**0.5, abs=0.01)


def test_other_studies_get_the_shared_terms_and_none_of_the_users_names(
    batches, folder, monkeypatch
):
    monkeypatch.setattr(names, "cache_folder", lambda: folder / "cache")
    vectors("owl", "Aunt Ann")
    names.share_vectors(Layout(), "siglip", [Concept(name="owl")])
    Layout().name_vectors("siglip").unlink()
    assert vectors("owl", "Aunt Ann") == [[3, 111], [8, 65]]
    assert batches == [["Aunt Ann", "owl"], ["Aunt Ann"]]
