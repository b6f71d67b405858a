"""Which raw files and clips belong to the still of their name."""

from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from search_or_label.features.decoding import UnreadablePhotoError, decode
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.library.notes import xmp_sidecars
from search_or_label.settings.loading import read_config
from search_or_label.study import user_files
from tests.media import write_clip, write_dng

SCENE, ANOTHER = (
    np.kron(
        np.random.default_rng(seed).integers(0, 256, (6, 8, 3), "u1"), np.ones((32, 32, 1), "u1")
    )
    for seed in (0, 1)
)
NOON = "2024:06:01 12:00:00"
IDENTIFIER = "3F2A9C10-0000-4000-8000-000000000001"


@pytest.fixture
def is_one_item(plan):
    def run(other, taken=NOON, **camera):
        exif = Image.Exif()
        if taken:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        if camera:
            exif[ExifTags.Base.Make] = "Apple"
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.MakerNote] = camera["maker_note"]
        if not Path("photos/IMG_1.JPG").exists():
            Image.fromarray(SCENE).save("photos/IMG_1.JPG", exif=exif)
        plan(videos=True)
        return other in read_json(Layout().left_out)

    return run


@pytest.mark.parametrize("name", ["IMG_1.MOV", "IMG_1_HEVC.MOV", "IMG_1_3.mov"])
@pytest.mark.parametrize("picture", [SCENE, SCENE[24:-24]], ids=["whole", "wide"])
@pytest.mark.parametrize("moment", [{}, {"creation_time": "2024-06-01T03:00:01Z"}])
def test_a_live_photo_is_one_item(is_one_item, name, picture, moment):
    write_clip(f"photos/{name}", [picture] * 3, notes=moment)
    assert is_one_item(name)


@pytest.mark.parametrize(
    ("pictures", "moment"),
    [
        ([SCENE] * 10, "2024-06-01T12:00:00Z"),
        ([SCENE] * 3, "2019-02-03T15:00:00Z"),
        ([ANOTHER] * 3, "2024-06-01T12:00:00Z"),
        ([ANOTHER] * 3, ""),
        ([SCENE] * 3, "2024-06-01T12:20:00Z"),
    ],
    ids=["a trail camera's film", "years apart", "another picture", "and with no date", "later"],
)
def test_a_clip_that_only_has_the_name_is_an_item_of_its_own(is_one_item, pictures, moment):
    write_clip("photos/IMG_1.MOV", pictures, notes={"creation_time": moment} if moment else {})
    assert not is_one_item("IMG_1.MOV")


def test_apples_identifier_outweighs_an_edit(is_one_item):
    notes = {"com.apple.quicktime.content.identifier": IDENTIFIER}
    write_clip(
        "photos/IMG_1.MOV", [ANOTHER], notes=notes, options={"movflags": "use_metadata_tags"}
    )
    assert is_one_item("IMG_1.MOV", maker_note=f"Apple iOS\0{IDENTIFIER}\0".encode())


@pytest.mark.parametrize(
    ("picture", "taken", "is_twin"),
    [
        (SCENE // 2, None, True),
        (SCENE, "2024:06:01 10:00:00", True),
        (ANOTHER, NOON, True),
        (ANOTHER, None, False),
        (SCENE, "2019:02:03 15:00:00", False),
    ],
    ids=["darker", "another time zone", "edited", "another picture", "years apart"],
)
def test_a_raw_file_goes_by_its_moment_and_else_by_its_picture(
    is_one_item, picture, taken, is_twin
):
    write_dng("photos/IMG_1.DNG", picture, taken=taken)
    assert is_one_item("IMG_1.DNG") == is_twin


def test_a_pair_is_looked_at_once(is_one_item, monkeypatch):
    write_clip("photos/IMG_1.MOV", [ANOTHER])
    assert not is_one_item("IMG_1.MOV")
    monkeypatch.setattr(user_files, "are_one_shot", lambda *_: True)
    assert not is_one_item("IMG_1.MOV")
    write_clip("photos/IMG_1.MOV", [ANOTHER] * 2)
    assert is_one_item("IMG_1.MOV")


def test_a_stranger_takes_neither_the_labels_nor_the_sidecar_of_its_namesake(is_one_item, command):
    write_dng("photos/IMG_1.DNG", ANOTHER)
    Path("photos/IMG_1.xmp").touch()
    Path("study.yaml").write_text("photos: photos\nconcepts: [dog]")
    assert not is_one_item("IMG_1.DNG")
    files = user_files.UserFiles(Layout(), read_config(Path("study.yaml")))
    assert xmp_sidecars(files.inventory.scan)["IMG_1.JPG"] == []
    Path("said.csv").write_text("image,concept,present\nIMG_1.DNG,dog,1\na.jpg,dog,0")
    command("import", "said.csv")
    Path("photos/IMG_1.DNG").unlink()
    assert "match no photo: 'IMG_1.DNG'" in command("import", "said.csv")
    command("export", "--format", "labels")
    assert "IMG_1.JPG" not in Path("exports/labels.csv").read_text()


def test_a_clip_outlives_its_damaged_still(is_one_item):
    write_clip("photos/IMG_1.MOV", [SCENE])
    Path("photos/IMG_1.JPG").touch()
    assert not is_one_item("IMG_1.MOV")


def test_a_clip_in_an_unknown_codec_stops_nothing(is_one_item):
    write_clip(path := Path("photos/IMG_1.MOV"), [SCENE])
    path.write_bytes(path.read_bytes().replace(b"avc1", b"zzzz").replace(b"avcC", b"zzzz"))
    assert not is_one_item("IMG_1.MOV")
    with pytest.raises(UnreadablePhotoError, match="codec is unknown"):
        decode(path)
