"""What the photos hold, in a synthetic space that reads the built-in vocabulary."""

import shutil
import zlib

import numpy as np
import pandas as pd
import pytest
import yaml

from search_or_label import Study as PublicStudy
from search_or_label import StudyError, hdf5
from search_or_label.commands.main import main
from search_or_label.features import names
from search_or_label.settings.inputs import Space
from search_or_label.study import collection, search, suggestions
from search_or_label.study.vocabulary import general_concepts
from tests.workbench.studies import Study, eventually

DIMENSIONS = 256
SHOWN = np.repeat(["dog", "boat", "pizza", "no word", "nothing"], [60, 30, 12, 40, 158])
IMAGES = np.array([f"{number:03}.jpg" for number in range(len(SHOWN))])


def vector_of(text):
    """`puppy` means nearly the same as `dog`, and other words have nothing in common."""
    word = text.split(",")[0]
    vector = np.random.default_rng(zlib.crc32(word.encode())).standard_normal(DIMENSIONS)
    vector[DIMENSIONS // 2 :] = 0
    vector /= np.linalg.norm(vector)
    return (0.9 * vector_of("dog") + 0.3 * vector if word == "puppy" else vector).astype("f4")


@pytest.fixture(scope="module")
def unnamed(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("unnamed"), np.random.default_rng(0)
    features = rng.standard_normal((len(SHOWN), DIMENSIONS)) / (DIMENSIONS / 2) ** 0.5
    features[:, : DIMENSIONS // 2] *= 0.05
    features[SHOWN == "no word", -1] += 2
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    for word in ("dog", "boat", "pizza"):
        features[word == SHOWN] += 0.14 * vector_of(word)
    pd.DataFrame({"image": IMAGES, "features": list(features)}).to_parquet(folder / "f.parquet")
    settings = {"spaces": [{"name": "given", "file": "f.parquet"}]}
    (folder / "study.yaml").write_text(yaml.safe_dump(settings))
    (study := Study(folder)).run()
    return study


@pytest.fixture
def study(unnamed, tmp_path, monkeypatch):
    monkeypatch.setattr(Study, "truth", set())
    return Study(shutil.copytree(unnamed.folder, tmp_path / "study"))


@pytest.fixture
def reads_text(monkeypatch):
    for module in (collection, search):
        monkeypatch.setattr(module, "embeds_text", lambda *_: True)
    monkeypatch.setattr(names, "name_vectors", lambda *given: list(map(vector_of, given[2])))
    monkeypatch.setattr(suggestions, "share_vectors", lambda *_: None)


def shown_in(images):
    return set(SHOWN[np.isin(IMAGES, images)])


@pytest.mark.usefixtures("reads_text")
def test_each_subject_comes_once_and_the_commonest_first(study):
    assert {"dog", "puppy"} <= {term.name for term in general_concepts()}
    found = PublicStudy(study.folder / "study.yaml").suggest()
    assert found["name"].tolist() == ["dog", "boat", "pizza"]
    assert found["count"].tolist() == pytest.approx([60, 30, 12], abs=3)
    assert list(map(shown_in, found["images"])) == [{"dog"}, {"boat"}, {"pizza"}]


@pytest.mark.usefixtures("reads_text")
def test_only_what_is_kept_is_exported_and_it_is_offered_no_more(study):
    with study.serve() as client:
        (group,) = client.read("suggestions")["groups"]
        assert shown_in(group["images"]) == {"no word"}
        client.write("suggestions", names=["boat"])
        assert [own["name"] for own in client.read("suggestions")["suggestions"]] == [
            "dog",
            "pizza",
        ]
        client.write("export")
        client.write("concepts", name="type 7", examples=group["images"][:3])
        assert client.read("suggestions")["groups"] == []
    tags = pd.read_csv(study.layout.exports / "tags.csv")
    assert (set(tags["concept"]), shown_in(tags["image"])) == ({"boat"}, {"boat"})


@pytest.mark.usefixtures("reads_text")
def test_a_kept_subject_tags_what_it_was_offered_for_and_not_its_lookalike(study, monkeypatch):
    ferry = 0.75 * vector_of("boat")
    ferry[-1] = 0.125

    def vectors(_layout, _space, texts, _device):
        return [ferry if text.startswith("ferry") else vector_of(text) for text in texts]

    monkeypatch.setattr(names, "name_vectors", vectors)
    public = PublicStudy(study.folder / "study.yaml")
    offered = public.suggest().set_index("name")["count"]["ferry"]
    with study.serve() as client:
        client.write("concepts", name="ferry")
        assert len(public.select("ferry")) > offered + 10
        client.write("actions/latest/undo")
        client.write("suggestions", names=["ferry"])
    assert len(public.select("ferry")) == offered


def test_a_space_that_reads_no_text_offers_groups_alone(study):
    with study.serve() as client:
        reply = eventually(lambda: client.read("suggestions", wait=False), lambda r: r["ready"])
    assert (reply["suggestions"], reply["reads_text"]) == ([], False)
    assert {"no word"} in [shown_in(group["images"]) for group in reply["groups"]]
    with pytest.raises(StudyError, match="Add `siglip`"):
        PublicStudy(study.folder / "study.yaml").suggest()


def test_a_run_with_no_concept_says_what_to_do(study, capsys):
    main(["run", "--config", str(study.folder / "study.yaml")])
    assert "`search-or-label suggest`" in capsys.readouterr().err


@pytest.mark.usefixtures("reads_text")
def test_among_bursts_each_subject_tags_what_it_was_offered_for(study, monkeypatch):
    catalogue = hdf5.read_arrays(study.layout.catalogue)
    firsts = np.arange(len(IMAGES)) // 4 * 4
    bursts = {"bursts": firsts, "keys": catalogue["keys"][firsts]}
    hdf5.write_arrays(study.layout.catalogue, catalogue | bursts)
    # One shot looks a little like an accordion, which is a find only if the bursts are left out.
    faint = 0.1 * pd.read_parquet(study.folder / "f.parquet")["features"][200].astype("f4")

    def vectors(_layout, _space, texts, _device):
        return [faint if text.startswith("accordion") else vector_of(text) for text in texts]

    monkeypatch.setattr(names, "name_vectors", vectors)
    public = PublicStudy(study.folder / "study.yaml")
    offered = public.suggest().set_index("name")
    with study.serve() as client:
        client.write("suggestions", names=offered.index.tolist())
    assert {name: len(public.select(name)) for name in offered.index} == dict(offered["count"])
    shown = firsts[np.isin(IMAGES, offered["images"]["dog"])]
    assert len(shown) == len(set(shown)) == 8


@pytest.mark.usefixtures("reads_text")
def test_the_command_prints_the_subjects_and_says_where_to_keep_them(study, capsys, monkeypatch):
    monkeypatch.setattr(Space, "embeds_text", True)
    monkeypatch.chdir(study.folder)
    main(["suggest", "--limit", "2"])
    printed = capsys.readouterr()
    assert [line.split()[0] for line in printed.out.splitlines()[2:]] == ["dog", "boat"]
    assert "`search-or-label open`" in printed.err
