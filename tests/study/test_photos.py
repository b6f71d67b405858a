import os
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from search_or_label.study.concepts import BACKGROUND, Concept, name_key
from search_or_label.study.photos import scan_folder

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


def test_raw_files_with_no_picture_beside_them_get_a_notice(plan):
    Path("photos/a.CR2").touch()
    assert plan().notices == []
    Path("photos/only.NEF").touch()
    assert "1 camera raw files, such as 'only.NEF'" in plan().notices[0]


@pytest.mark.parametrize("spelling", ["Stop Sign", "stop_sign", " STOP-sign "])
def test_names_match_whatever_their_case_and_spacing(spelling):
    assert Concept(name=spelling).key == "stop_sign"


@given(*[st.text("aB /'\"{}=-.犬é", min_size=1).filter(str.strip)] * 2)
def test_a_key_is_safe_in_paths_and_tells_names_apart(first, second):
    assume(name_key(first) != name_key(second))
    key = Concept(name=first).key
    assert re.fullmatch("[a-z0-9_]{1,80}", key)
    assert key not in {Concept(name=second).key, BACKGROUND}
