import os
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from search_or_label.arrays import PRESENT
from search_or_label.layout import Layout
from search_or_label.library import scanning as photos
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.frames import NO_PHOTO
from search_or_label.library.notes import xmp_sidecars
from search_or_label.library.scanning import scan_folder
from search_or_label.settings.concepts import BACKGROUND, Concept, name_key
from search_or_label.study.inputs import Inputs

pytestmark = pytest.mark.usefixtures("folder")


def test_clutter_is_listed_with_a_reason_and_left_out(add_photo):
    for name in ("a/x.JPG", "b/x.JPG", "._x.jpg", ".cache/y.jpg", "a/@eaDir/x.JPG/thumb.jpg"):
        add_photo(name)
    for name in ("Thumbs.db", "clip.MOV"):
        Path("photos", name).touch()
    scan = scan_folder(Path("photos"))
    assert sorted(scan.photos) == ["a/x.JPG", "b/x.JPG"]
    assert set(scan.skipped) == {"._x.jpg", ".cache", "a/@eaDir", "Thumbs.db", "clip.MOV"}


def test_links_are_followed_once(add_photo):
    add_photo("real/x.jpg")
    add_photo("../elsewhere/y.jpg")
    links = {"again": "real", "real/up": "..", "out": "../elsewhere", "z.jpg": "real/x.jpg"}
    for name, target in (links | {"gone.jpg": "nothing", "loop.jpg": "loop.jpg"}).items():
        Path("photos", name).symlink_to(target)
    scan = scan_folder(Path("photos"))
    assert sorted(scan.photos) == ["out/y.jpg", "real/x.jpg", "z.jpg"]
    assert set(scan.skipped) == {"gone.jpg", "loop.jpg"}


def test_ids_are_composed_text_and_paths_stay_as_on_disk(add_photo):
    add_photo(unicodedata.normalize("NFD", "été.jpg"))
    add_photo(os.fsdecode(b"caf\xe9.jpg"))
    photos = scan_folder(Path("photos")).photos
    assert sorted(photos) == ["caf\\xe9.jpg", "été.jpg"]
    assert all(Path(file.path).is_file() for file in photos.values())


def test_a_raw_twin_and_a_live_photos_clip_belong_to_their_still(add_photo):
    add_photo("a.JPG")
    add_photo("film.jpg")
    for name in ("a.CR2", "A.mov", "b.NEF", "b.dng", "b.mp4", "c.mp4", "film.mp4"):
        Path("photos", name).touch()
    os.truncate("photos/film.mp4", 10**8)
    scan = scan_folder(Path("photos"), videos=True)
    assert sorted(scan.photos) == ["a.JPG", "b.NEF", "c.mp4", "film.jpg", "film.mp4"]
    assert scan.twins == {"a.JPG": ["a.CR2", "A.mov"], "b.NEF": ["b.dng", "b.mp4"]}


def test_a_label_for_a_raw_file_counts_for_its_twin(plan):
    Path("photos/a.NEF").touch()
    Path("labels.csv").write_text("image,concept,present\na.NEF,dog,1\n")
    plan(labels="labels.csv", labels_complete=False)
    assert Inputs.planned(Layout()).listed.table.to_numpy().tolist() == [["a.jpg", "dog", PRESENT]]
    assert PhotoFinder(["a.jpg"], ["new"]).find("a.NEF", "old") == 0
    assert PhotoFinder(["a.jpg"], ["new"]).find("a.png", "old") == NO_PHOTO


def test_what_looks_like_a_photo_or_a_clip_is_not_left_out_in_silence(plan, monkeypatch):
    for name in ("a.CR2", "a.MOV", "notes.txt"):
        Path("photos", name).touch()
    assert plan().notices == []
    for name in ("only.NEF", "clip.mp4", "layers.psd"):
        Path("photos", name).touch()
    monkeypatch.setattr(photos, "can_decode", lambda kind: False)
    clips, raw, other = plan().notices
    assert re.search(r"'clip.mp4'.*`videos: true`", clips)
    assert re.search(r"'only.NEF'.*`media` extra", raw)
    assert "'layers.psd'" in other


@pytest.mark.parametrize("name", ["scan.JP2", "old.rm", "tour.insv", ".IMG_1.HEIC.icloud"])
def test_a_photo_that_cannot_be_used_is_warned_of(plan, name):
    Path("photos", name).touch()
    (notice,) = plan().notices
    assert name in notice


@pytest.mark.parametrize("photos", ["photos", "photos/Photos Library.photoslibrary"])
def test_only_the_originals_of_apples_libraries_count(add_photo, photos):
    library = "Photos Library.photoslibrary"
    for name in (
        *("originals/3/a.jpeg", "Masters/2015/b.jpg", "Previews/2015/b.jpg", "Thumbnails/b.jpg"),
        *("resources/derivatives/masters/3/a_4_5005_c.jpeg", "resources/media/face/facetile.jpeg"),
    ):
        add_photo(f"{library}/{name}")
    found = [image.removeprefix(f"{library}/") for image in scan_folder(Path(photos)).photos]
    assert sorted(found) == ["Masters/2015/b.jpg", "originals/3/a.jpeg"]


def test_letter_case_counts_for_a_sidecar_only_where_it_tells_photos_apart(add_photo):
    for name in ("pier.jpg", "pier.JPG", "boat.JPG", "Dune.jpg", "dune.png"):
        add_photo(name)
    for name in ("pier.jpg.xmp", "boat.jpg.XMP", "dune.xmp"):
        Path("photos", name).touch()
    found = {
        image: names for image, names in xmp_sidecars(scan_folder(Path("photos"))).items() if names
    }
    assert found == {
        "pier.jpg": ["pier.jpg.xmp"],
        "boat.JPG": ["boat.jpg.XMP"],
        "dune.png": ["dune.xmp"],
    }


def test_snapshots_and_what_is_excluded_are_left_out(add_photo):
    kept = ["a.jpg", "old/scans/a.jpg", "scans2/a.jpg", "2 Rome/a.jpg"]
    left_out = ["Scans/a.jpg", "x/a_THUMB.jpg", "x/private/a.jpg", "[2019] Rome/a.jpg"]
    for name in (*kept, *left_out, "#snapshot/a.jpg", "@Recently-Snapshot/a.jpg", "@Recycle/a.jpg"):
        add_photo(name)
    exclude = ["scans/**", "*_thumb.jpg", "private/", ".\\[2019] Rome"]
    assert sorted(scan_folder(Path("photos"), exclude=exclude).photos) == sorted(kept)


def test_a_file_that_becomes_readable_does_not_turn_absent_unnoticed(plan):
    def doubts(**settings):
        notices = plan(labels="labels.csv", labels_complete=True, **settings).notices
        return [notice for notice in notices if "may not have been readable" in notice]

    Path("labels.csv").write_text("image,concept\na.jpg,dog\n")
    Path("photos/clip.mp4").touch()
    assert not doubts(exclude=["000123.jpg"])
    for _ in range(2):
        assert "2 files such as '000123.jpg'" in doubts(videos=True)[0]
    Path("labels.csv").write_text("image,concept\na.jpg,dog\nclip.mp4,dog\n")
    assert not doubts(videos=True)


@pytest.mark.parametrize("spelling", ["Stop Sign", "stop_sign", " STOP-sign "])
def test_names_match_whatever_their_case_and_spacing(spelling):
    assert Concept(name=spelling).key == "stop_sign"


@given(*[st.text("aB /'\"{}=-.犬é", min_size=1).filter(str.strip)] * 2)
def test_a_key_is_safe_in_paths_and_tells_names_apart(first, second):
    assume(name_key(first) != name_key(second))
    key = Concept(name=first).key
    assert re.fullmatch("[a-z0-9_]{1,80}", key)
    assert key not in {Concept(name=second).key, BACKGROUND}
