import json
import math
from datetime import timedelta

import pillow_heif
import pytest

from search_or_label.formats.captures import EPOCH, read_capture
from tests.media import write_clip, write_dng
from tests.shots import scene, write_shot, xmp_of

NOTHING = (None, "", None)


def read(path):
    capture = read_capture(path)
    taken = None if math.isnan(capture.taken) else str(EPOCH + timedelta(seconds=capture.taken))
    place = round(capture.latitude, 3), round(capture.longitude, 3)
    return taken, capture.camera, None if math.isnan(capture.latitude) else place


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
def test_a_still_has_them_in_its_exif(tmp_path, suffix):
    pillow_heif.register_heif_opener()
    camera, path = ("NIKON CORPORATION", "NIKON D850  "), tmp_path / f"a.{suffix}"
    write_shot(path, scene(0), "2021:06:30 23:59:59", camera, (-33.857, -70.215))
    assert read(path) == ("2021-06-30 23:59:59", "NIKON D850", (-33.857, -70.215))
    assert read_capture(path).is_timed


def test_a_raw_file_and_a_clip_have_them_too(tmp_path):
    write_dng(tmp_path / "a.dng", scene(0), taken="2020:02:29 08:00:00")
    assert read(tmp_path / "a.dng")[0] == "2020-02-29 08:00:00"
    apples = {"creationdate": "2022-01-01T00:30:00+0900", "make": "Apple", "model": "iPhone 13"}
    apples["location.ISO6709"] = "+35.6586+139.7454+021.000/"
    notes = {f"com.apple.quicktime.{name}": text for name, text in apples.items()}
    options = {"movflags": "use_metadata_tags"}
    write_clip(clip := tmp_path / "b.mov", [scene(0)], notes=notes, options=options)
    assert read(clip) == ("2022-01-01 00:30:00", "Apple iPhone 13", (35.659, 139.745))
    assert not read_capture(clip).is_timed


@pytest.mark.parametrize(
    "taken",
    [
        "0000:00:00 00:00:00",
        "    :  :     :  :  ",
        "",
        "1970:01:01 00:00:00",
        "2021:13:01 00:00:00",
    ],
)
def test_blanks_and_zeros_are_no_date_and_no_place(tmp_path, taken):
    assert read(write_shot(tmp_path / "a.jpg", scene(0), taken, (" ", ""), (0, 0))) == NOTHING


def test_xmp_has_them_in_a_sidecar_or_a_scan(tmp_path):
    place = "<exif:GPSLatitude>48,51.5N</exif:GPSLatitude>"
    place += "<exif:GPSLongitude>2,17,40W</exif:GPSLongitude>"
    packet = xmp_of('photoshop:DateCreated="1952-07" tiff:Model="Leica M3"', place)
    (tmp_path / "a.XMP").write_bytes(packet)
    scan = write_shot(tmp_path / "b.jpg", scene(0), xmp=packet)
    for path in (tmp_path / "a.XMP", scan):
        assert read(path) == ("1952-07-01 00:00:00", "Leica M3", (48.858, -2.294))
        assert not read_capture(path).is_timed


def test_a_time_past_the_last_year_is_no_date(tmp_path):
    (tmp_path / "a.xmp").write_bytes(xmp_of('photoshop:DateCreated="9999-12-31T24:00"', ""))
    assert read(tmp_path / "a.xmp") == NOTHING


def test_takeout_has_a_time_and_a_place(tmp_path):
    notes = {"photoTakenTime": {"timestamp": "1600000000"}}
    notes["geoData"] = {"latitude": 0.0, "longitude": 0.0}
    notes["geoDataExif"] = {"latitude": 1.5, "longitude": -2.5}
    (tmp_path / "a.json").write_text(json.dumps(notes))
    assert read(tmp_path / "a.json") == ("2020-09-13 12:26:40", "", (1.5, -2.5))


@pytest.mark.parametrize("name", ["a.jpg", "a.heic", "a.cr2", "a.mp4", "a.xmp", "a.json"])
@pytest.mark.parametrize("content", [b"", b"\xff\xd8\xff\xe1\0", b'{"photoTakenTime": [1]}'])
def test_a_damaged_file_says_nothing(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == NOTHING
