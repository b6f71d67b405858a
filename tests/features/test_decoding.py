import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.features.decoding import UnreadablePhotoError, decode, shrink
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.workflow.steps.catalogue import build_catalogue, list_skipped
from search_or_label.workflow.steps.features import prepare

layout = Layout()

pytestmark = pytest.mark.usefixtures("folder")

UPRIGHT = np.kron(
    np.random.default_rng(0).integers(0, 256, (3, 2, 1), dtype=np.uint8), np.ones((16, 16, 3), "u1")
)
# How a camera stores the upright picture under each EXIF orientation.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


@pytest.fixture
def samples(study_data):
    return study_data / "image-formats"


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tif"])
def test_every_orientation_comes_out_upright(suffix):
    for orientation, stored in STORED.items():
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        Image.fromarray(stored).save(f"x.{suffix}", exif=exif.tobytes())
        assert difference(decode(Path(f"x.{suffix}")), UPRIGHT) < 3, orientation


def test_a_malformed_exif_entry_does_not_cost_the_photo():
    orientation = struct.pack("<HHII", 0x0112, 3, 1, 6)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 3, b"no\0\0")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + orientation + resolution_as_text + bytes(4)
    Image.fromarray(STORED[6]).save("x.jpg", exif=exif, dpi=(72, 72))
    assert difference(decode(Path("x.jpg")), UPRIGHT) < 3


@pytest.mark.parametrize(("scale", "kind"), [(257, "u2"), (16, "u2"), (1 / 255, "f4")])
def test_deep_grey_is_not_clipped(scale, kind):
    Image.fromarray((UPRIGHT[..., 0].astype(float) * scale).astype(kind)).save("x.tif")
    assert difference(decode(Path("x.tif")), UPRIGHT) <= 1


def test_samples_agree_with_opencv(samples):
    """OpenCV is an independent decoder of all but HEIF, turned pictures and 12-bit levels."""
    others = ("Portrait", "16bit.cropped", "rot1mir0", "hopper_orientation")
    paths = [p for p in samples.iterdir() if p.suffix not in {".md", ".heic", ".heif"}]
    paths = [path for path in paths if not path.name.startswith(others)]
    assert len(paths) >= 25
    for path in paths:
        levels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        levels = np.atleast_3d(levels / np.iinfo(levels.dtype).max)
        colour = np.broadcast_to(levels[..., 2::-1], (*levels.shape[:2], 3))
        opacity = levels[..., 3:] if levels.shape[2] == 4 else 1
        on_white = np.rint(255 * (colour * opacity + 1 - opacity)).astype(np.uint8)
        assert difference(decode(path), shrink(on_white, 256)) < 4, path.name


def test_turned_samples_are_upright(samples):
    upright = decode(samples / "Portrait_1.jpg")
    for orientation in range(2, 9):
        assert difference(decode(samples / f"Portrait_{orientation}.jpg"), upright) < 4
    hopper = decode(samples / "hopper.bmp")
    assert difference(decode(samples / "hopper_orientation_6.webp"), hopper) < 10
    meadow = decode(samples / "rot1mir0.avif")
    sky, grass = meadow[:20].mean(axis=(0, 1)), meadow[-20:].mean(axis=(0, 1))
    assert meadow.shape == (171, 256, 3)
    assert (sky.argmax(), grass.argmin()) == (2, 2), "blue above, and no blue below"


def test_heif_and_12_bit_samples(samples):
    assert decode(samples / "arrow.heic").shape == (256, 192, 3)
    for name in ("pug.heic", "RGB_10__128x128.heif", "16bit.cropped.tif"):
        pixels = decode(samples / name)
        assert 20 < pixels.mean() < 235, name
        assert pixels.std() > 5, name


def test_a_picture_past_the_limit_is_refused_by_its_header():
    Image.new("L", (1, 1)).save("x.png")
    png = Path("x.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 30_000, 20_000) + png[24:29]
    Path("x.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(UnreadablePhotoError, match="larger than 500 megapixels"):
        decode(Path("x.png"))


def catalogue(summary):
    for shard in summary.shards:
        prepare(layout, shard, str(layout.listing(shard)))
    build_catalogue(layout)
    return hdf5.read_arrays(layout.catalogue)


def test_unreadable_photos_are_listed_and_the_rest_used(plan):
    Path("photos/empty.jpg").touch()
    Path("photos/page.jpg").write_text("<html>")
    Path("photos/cut.jpg").write_bytes(Path("photos/a.jpg").read_bytes()[:-8])
    assert len(catalogue(plan())["images"]) == 6
    list_skipped(layout)
    reasons = read_csv(layout.skipped).set_index("image")["reason"].str.split(":").str[0]
    assert reasons.to_dict() == {
        "cut.jpg": "cannot be read",
        "empty.jpg": "an empty file",
        "page.jpg": "not a picture in a known format",
    }


def test_mostly_unreadable_photos_are_an_error_about_the_cause(plan):
    for number in range(7):
        Path(f"photos/{number}.jpg").touch()
    with pytest.raises(StudyError, match=r"7 of 13 photos could not be read.*an empty file"):
        catalogue(plan())


def test_a_smaller_copy_shares_the_fold_of_its_original(plan):
    picture = Image.fromarray(UPRIGHT).resize((400, 600), Image.Resampling.BICUBIC).rotate(20)
    picture.save("photos/original.png")
    picture.resize((150, 225)).save("photos/home/copy.jpg", quality=70)
    arrays = catalogue(plan())
    keys = dict(zip(arrays["images"], arrays["keys"], strict=True))
    assert keys["original.png"] == keys["home/copy.jpg"] != keys["a.jpg"]
