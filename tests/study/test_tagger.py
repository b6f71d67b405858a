"""A study's models, taken away as a file or used from Python."""

import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import search_or_label
from search_or_label import StudyError, Tagger
from search_or_label.demo.study import draw_study
from search_or_label.features.describing import frame_copies
from search_or_label.features.spaces import describe_copies
from search_or_label.formats.tables import read_csv
from search_or_label.models.model_file import MOST_BYTES_OF_CONTENTS
from tests.features.models import cached_model
from tests.workflow.studies import Study as Workflow

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CONCEPTS = ["sun", "tower", "=unicorn"]


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """One for each learner, run side by side from two threads of this process."""
    folders = {learner: tmp_path_factory.mktemp(learner) for learner in ("tuned", "paper")}
    for learner, folder in folders.items():
        Workflow.draw(folder, learner=learner, concepts=CONCEPTS, labels=None, labels_complete=None)
    with ThreadPoolExecutor() as pool:
        done = pool.map(lambda f: search_or_label.run(f / "study.yaml", cores=1), folders.values())
    return dict(zip(folders, zip(done, folders.values(), strict=True), strict=True))


@pytest.fixture
def model(studies, folder, command):
    """The tuned study's model file and a few of its photos, in an otherwise empty folder."""
    source = studies["tuned"][1]
    command("export", "--format", "model", "--out", "mine", "--config", source / "study.yaml")
    shutil.copytree(source / "photos", "new", ignore=shutil.ignore_patterns("01*"))
    return Path("mine")


def photos_of(folder):
    return sorted((folder / "photos").iterdir())


@pytest.mark.parametrize("learner", ["tuned", "paper"])
def test_a_model_file_gives_the_scores_and_tags_of_its_study(studies, folder, command, learner):
    study, source = studies[learner]
    command("export", "--out", "model.zip", "--config", source / "study.yaml")
    tagger, photos = Tagger.load("model.zip"), photos_of(source)
    scores = study.score_photos(photos)
    pd.testing.assert_frame_equal(tagger.scores(photos), scores, rtol=0, atol=1e-3)
    passing = (scores >= study.thresholds()["threshold"]).stack()
    tags = tagger.tags(photos)
    assert set(zip(tags["image"], tags["concept"], strict=True)) == set(passing.index[passing])
    pd.testing.assert_frame_equal(study.tagger().tags(photos), tags)


def test_photos_without_their_rough_tags_get_about_as_many_tags(studies, tmp_path):
    study, _ = studies["tuned"]
    draw_study(tmp_path, photos=640, web_images=0)
    unseen = len(study.tagger().tags(photos_of(tmp_path)[160:])) / 3
    assert unseen == pytest.approx(len(study.tags()), rel=0.35)


def test_files_pil_images_and_arrays_score_alike(studies, tmp_path):
    study, source = studies["tuned"]
    path = photos_of(source)[0]
    array = np.asarray(Image.open(path))
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(array)).save(tmp_path / "sideways.png", exif=exif)
    with Image.open(path) as picture, Image.open(tmp_path / "sideways.png") as sideways:
        scores = study.score_photos([path, picture, array, sideways])
        assert sideways.size == picture.size[::-1]
        alone = [study.score_photos(one) for one in (path, str(path), picture, array, array[None])]
    assert list(scores.index) == [str(path), "#1", "#2", "#3"]
    np.testing.assert_allclose(pd.concat([scores, *alone]), [scores.iloc[0]] * 9, atol=1e-4)
    assert study.score_photos([]).shape == (0, 3)


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (np.zeros((8, 8, 3)), "must be uint8"),
        (np.zeros((3, 8, 8), np.uint8), "must be uint8"),
        (np.zeros((0, 8, 3), np.uint8), "an empty picture"),
        (None, "no path, PIL image or array"),
    ],
)
def test_what_is_no_picture_is_explained(studies, picture, cause):
    with pytest.raises(StudyError, match=f"#0: .*{cause}"):
        studies["tuned"][0].score_photos([picture])


def test_two_studies_serve_two_threads_at_once(studies, folder):
    def use(pair):
        study, source = pair
        return study.tags(), study.score_photos(photos_of(source)[:20]), study.embeddings("Edge")

    expected = list(map(use, studies.values()))
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(use, list(studies.values()) * 4))
    for tables, same in zip(found, expected * 4, strict=True):
        assert all(table.equals(other) for table, other in zip(tables, same, strict=True))
    assert Path.cwd() == folder


def test_embeddings_have_a_row_for_each_photo(studies):
    study, source = studies["paper"]
    embeddings = study.embeddings("edge")
    assert embeddings.index.equals(study.scores().index)
    expected = describe_copies("edge", [frame_copies(source / "photos/0100.jpg")[0].jpeg])[0]
    np.testing.assert_array_equal(embeddings.loc["0100.jpg"], expected)
    with pytest.raises(StudyError, match="no space 'siglip', but: color, edge"):
        study.embeddings("siglip")


def test_a_failed_run_raises_its_cause(folder):
    Path("study.yaml").write_text("photos: nowhere\nconcepts: dog")
    with pytest.raises(StudyError, match=r"^nowhere: there is no such folder"):
        search_or_label.run()


def test_tag_takes_files_and_folders_and_names_what_it_cannot_read(model, command):
    Path("new/0001.jpg").rename("one.jpg")
    Path("new/broken.jpg").write_text("no picture")
    said = command("tag", "new", "one.jpg", "--model", model, "--out", "tags.csv")
    assert "of 100 photos" in said
    assert "'new/broken.jpg': not a picture" in said
    expected = Tagger.load(model).tags([*sorted(Path("new").glob("0*")), "one.jpg"])
    assert len(expected) > 10
    pd.testing.assert_frame_equal(read_csv(Path("tags.csv")), expected, check_dtype=False)
    assert command("tag", "new", "one.jpg", "--model", model).startswith(
        Path("tags.csv").read_text()
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gone --model mine", "gone: there is no such file or folder"),
        ("new --model gone", "there is no such file"),
        ("new --model new/0001.jpg", "is no model file"),
        ("new --model mine --out mine", "is an input"),
        ("new --model mine --out new/0001.jpg", "no export is a .jpg"),
        ("mine --model mine", "No photo could be read"),
    ],
)
def test_a_slip_with_tag_is_refused(model, command, words, cause):
    with pytest.raises(SystemExit, match=cause):
        command("tag", *words.split())


@pytest.mark.parametrize("name", ["labels.sqlite", "labels.csv", "labels.parquet"])
def test_tag_replaces_only_its_own_results(model, command, name):
    Path(name).write_bytes(b"image,concept\n\xff")
    with pytest.raises(SystemExit, match="did not write it"):
        command("tag", "new/0001.jpg", "--model", model, "--out", name)
    Path(name).unlink()
    for _ in range(2):
        assert "Wrote" in command("tag", "new/0001.jpg", "--model", model, "--out", name)


def test_an_iterator_may_reuse_or_close_what_it_has_yielded(model):
    tagger, paths = Tagger.load(model), ["new/0001.jpg", "new/0002.jpg"]
    frame = np.array(Image.open(paths[0]))

    def frames():
        for path in paths:
            frame[:] = Image.open(path)
            yield frame

    def opened():
        for path in paths:
            with Image.open(path) as picture:
                yield picture

    for pictures in (frames(), opened(), np.array(paths)):
        assert np.allclose(tagger.scores(pictures), tagger.scores(paths), equal_nan=True)
    with Image.open(paths[0]) as closed:
        pass
    with pytest.raises(StudyError, match="closed"):
        tagger.scores(closed)


def test_a_model_file_holds_plain_arrays_and_names_no_photo_or_folder(model, studies):
    with ZipFile(model) as archive:
        contents, *arrays = archive.namelist()
        assert contents == "model.json"
        assert all(np.load(archive.open(name)).dtype.kind in "fi" for name in arrays)
    assert b".jpg" not in model.read_bytes()
    assert str(studies["tuned"][1].parent).encode() not in model.read_bytes()


def test_damage_anywhere_is_refused_or_harmless(model):
    whole, photo, refused = model.read_bytes(), "new/0001.jpg", 0
    expected = Tagger.load(model).scores(photo)
    places = np.random.default_rng(0).integers(len(whole), size=30).tolist()
    for place in [*places, *range(len(whole) - 200, len(whole))]:
        model.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert Tagger.load(model).scores(photo).equals(expected)
        except StudyError:
            refused += 1
    assert refused > 30
    model.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(StudyError, match="is damaged"):
        Tagger.load(model)


def test_a_file_of_a_later_format_or_with_other_features_is_refused(model, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("search_or_label.models.model_file.FORMAT_VERSION", 0)
        with pytest.raises(StudyError, match="written by a newer search-or-label"):
            Tagger.load(model)
    monkeypatch.setattr("search_or_label.features.edge.VERSION", 99)
    with pytest.raises(StudyError, match="'edge' has changed since"):
        Tagger.load(model)


def test_a_model_of_embeddings_needs_no_study(folder, command):
    space = {"name": "siglip", "model": cached_model("siglip"), "size": 64, "precision": "float32"}
    source = Workflow.draw(folder / "study", spaces=[space], web=None, tags=None, concepts=["sun"])
    source.configure(labels=None, labels_complete=None)
    for photo in photos_of(source.folder)[30:]:
        photo.unlink()
    study = search_or_label.run(source / "study.yaml", cores=2)
    command("export", "--format", "model", "--out", "mine", "--config", source / "study.yaml")
    expected, photos = study.scores(), (source / "photos").rename("photos")
    shutil.rmtree(source.folder)
    np.testing.assert_allclose(
        Tagger.load("mine").scores(sorted(photos.iterdir())), expected, atol=1e-3
    )


def test_a_model_file_keeps_the_relations_between_concepts(studies, tmp_path, command):
    study = Workflow(studies["tuned"][1]).copy(tmp_path / "study")
    study.configure(one_of=[["sun", "tower"]])
    command("export", "--out", tmp_path / "model.zip", "--config", study / "study.yaml")
    tags = Tagger.load(tmp_path / "model.zip").tags(photos := photos_of(study.folder))
    assert tags["image"].tolist() == list(map(str, photos))


@pytest.mark.parametrize(
    ("member", "method", "lie"),
    [
        ("model.json", ZIP_DEFLATED, False),
        ("arrays/large.npy", ZIP_DEFLATED, False),
        ("model.json", ZIP_DEFLATED, True),
        ("model.json", ZIP_BZIP2, True),
    ],
)
def test_a_model_file_that_unpacks_without_measure_is_refused_unread(folder, member, method, lie):
    with ZipFile("model.zip", "w", method, compresslevel=1) as archive:
        archive.writestr(member, bytes(2 * MOST_BYTES_OF_CONTENTS))
        if member != "model.json":
            archive.writestr("model.json", "{}")
        if lie:
            archive.getinfo(member).file_size = 100
    tracemalloc.start()
    with pytest.raises(StudyError, match="is damaged" if lie else "is too large.*4 GB"):
        Tagger.load("model.zip")
    _, most_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most_bytes < 10**6
