"""Colour profiles and HDR. The stored levels are worked out here, from the standards' formulas."""

import io
import struct
import zlib
from pathlib import Path

import av
import imagecodecs
import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401 - it registers the format.
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms

from search_or_label.features.decoding import decode, decode_frames, is_converted
from search_or_label.features.describing import frame_copies
from search_or_label.features.working_copies import frames_hash

pytestmark = pytest.mark.usefixtures("folder")

BLOCKS = np.random.default_rng(0).integers(10, 230, (4, 6, 3), dtype=np.uint8)
RIGHT = np.kron(BLOCKS, np.ones((32, 32, 1), "u1"))
WHITE = (0.3127, 0.329)
PRIMARIES = {
    "sRGB": [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06)],
    "Adobe RGB": [(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)],
    "P3": [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)],
    "BT.2020": [(0.708, 0.292), (0.17, 0.797), (0.131, 0.046)],
}
PQ, HLG = 16, 18


def to_xyz(name):
    columns, white = (
        np.array([(x / y, 1, (1 - x - y) / y) for x, y in points]).T
        for points in (PRIMARIES[name], [WHITE])
    )
    return columns * np.linalg.solve(columns, white).T


def light(name, picture=RIGHT):
    """The picture's linear light in these primaries, with white at 1."""
    levels = picture / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return (linear @ np.linalg.solve(to_xyz(name), to_xyz("sRGB")).T).clip(0)


def profile(name, gamma):
    primaries = [number for point in PRIMARIES[name] for number in (*point, 1)]
    return imagecodecs.cms_profile("rgb", whitepoint=(*WHITE, 1), primaries=primaries, gamma=gamma)


def hdr_signal(relative, curve):
    nits = 203 * relative
    if curve == PQ:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    brightness = (nits / 1000) @ to_xyz("BT.2020")[1]
    scene = nits / 1000 * brightness[..., None] ** (-0.2 / 1.2)
    high = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-6)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)


def as_levels(signal, kind=np.uint8):
    return (signal * np.iinfo(kind).max).round().astype(kind)


def levels_off(name, right=RIGHT):
    return np.abs(decode(Path(name)).astype(int) - right).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tif", "heic", "jxl"])
@pytest.mark.parametrize("name", ["Adobe RGB", "P3", "BT.2020"])
def test_a_profile_is_applied_and_the_photo_stays_the_same_one(suffix, name):
    stored = Image.fromarray(as_levels(light(name) ** (1 / 1.8)))
    stored.save(plain := Path(f"plain.{suffix}"), quality=95)
    if suffix == "jxl":
        stored.save(jpeg := io.BytesIO(), "JPEG", quality=95, icc_profile=profile(name, 1.8))
        Path("photo.jxl").write_bytes(imagecodecs.jpegxl_encode_jpeg(jpeg.getvalue()))
    else:
        stored.save(f"photo.{suffix}", quality=95, icc_profile=profile(name, 1.8))
    photo = Path(f"photo.{suffix}")
    assert levels_off(photo) < 4 < 10 < levels_off(plain)
    assert (is_converted(photo), is_converted(plain)) == (True, False)
    if suffix != "jxl":
        assert frames_hash(decode_frames(photo)) == frames_hash(decode_frames(plain))


@pytest.mark.parametrize("kind", [np.uint16, np.float32])
def test_a_dark_linear_tiff_keeps_its_shadows(kind):
    linear = light("sRGB", RIGHT // 4)
    stored = as_levels(linear, kind) if kind is np.uint16 else linear.astype(kind)
    tifffile.imwrite("scan.tif", stored, photometric="rgb", iccprofile=profile("sRGB", 1))
    assert levels_off("scan.tif", RIGHT // 4) < 1
    assert is_converted(Path("scan.tif"))


@pytest.mark.parametrize(("name", "kind"), [("a.jpg", "u1"), ("a.png", "u2"), ("a.tif", "u2")])
def test_a_grey_profile_is_applied(name, kind):
    grey = RIGHT[..., :1].repeat(3, axis=2)
    stored = as_levels(light("sRGB", grey)[..., 0] ** (1 / 1.4), kind)
    Image.fromarray(stored).save(name, icc_profile=imagecodecs.cms_profile("gray", gamma=1.4))
    assert levels_off(name, grey) < 2


@pytest.mark.parametrize("name", ["print.jpg", "print.tif"])
def test_inks_go_by_their_profile(name):
    printable = RIGHT // 3 + 100
    inks = pyvips.Image.new_from_array(printable, interpretation="srgb").icc_transform("cmyk")
    inks.write_to_file(name, Q=95)
    assert levels_off(name, printable) < 8


def test_transparency_is_laid_on_white():
    opacity = np.where(np.arange(128)[:, None] < 64, 0, 1.0).repeat(192, 1)
    stored = as_levels(np.dstack([light("P3"), opacity]), np.uint16)
    options = {"extrasamples": ["unassalpha"], "iccprofile": profile("P3", 1)}
    tifffile.imwrite("a.tif", stored, photometric="rgb", **options)
    assert levels_off("a.tif", np.where(opacity[..., None], RIGHT, 255)) < 1


@pytest.mark.parametrize(
    "unused",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        profile("P3", 1)[:200],
        b"no profile at all",
        imagecodecs.cms_profile("gray", gamma=1),
    ],
    ids=["sRGB", "cut short", "junk", "for another mode"],
)
def test_no_pixel_changes_for_a_profile_that_is_srgb_or_unusable(unused):
    Image.fromarray(RIGHT).save("photo.png", icc_profile=unused)
    assert levels_off("photo.png") == 0


def test_a_picture_in_memory_is_converted_like_its_file():
    Image.fromarray(as_levels(light("P3"))).save("photo.png", icc_profile=profile("P3", 1))
    assert frame_copies(Image.open("photo.png")) == frame_copies("photo.png")


def write_hdr(name, signal, curve):
    deep = as_levels(signal, np.uint16)
    if name.endswith(".HIF"):
        heif = pillow_heif.from_bytes("RGB;16", deep.shape[1::-1], deep.tobytes())
        heif.save(name, color_primaries=9, transfer_characteristics=curve, matrix_coefficients=9)
    elif name.endswith(".avif"):
        options = {"bitspersample": 10, "primaries": 9, "transfer": curve, "matrix": 9}
        Path(name).write_bytes(imagecodecs.avif_encode(deep >> 6, **options))
    elif name.endswith(".png"):
        png, chunk = imagecodecs.png_encode(deep), b"cICP" + bytes([9, curve, 0, 1])
        chunk = struct.pack(">I8sI", 4, chunk, zlib.crc32(chunk))
        Path(name).write_bytes(png[:33] + chunk + png[33:])
    else:
        with av.open(name, "w") as clip:
            stream = clip.add_stream("libx264", 1, width=deep.shape[1], height=deep.shape[0])
            codec = stream.codec_context
            codec.pix_fmt = "yuv420p10le"
            codec.color_primaries, codec.color_trc, codec.colorspace = 9, curve, 9
            frame = av.VideoFrame.from_ndarray(deep, format="rgb48le")
            frame = frame.reformat(format=codec.pix_fmt, dst_colorspace=9, dst_color_range=1)
            clip.mux([*stream.encode(frame), *stream.encode()])


@pytest.mark.parametrize("name", ["a.HIF", "a.avif", "a.png", "a.MOV"])
@pytest.mark.parametrize("curve", [PQ, HLG])
def test_hdr_is_tone_mapped(name, curve):
    write_hdr(name, hdr_signal(light("BT.2020"), curve), curve)
    shown = decode(Path(name))
    assert 0.85 < np.ptp(shown, axis=2).mean() / np.ptp(RIGHT, axis=2).mean() < 1.15
    assert levels_off(name) < 8
    assert is_converted(Path(name))


@pytest.mark.parametrize("curve", [PQ, HLG])
def test_what_is_brighter_than_white_can_still_be_told_from_it(curve):
    relative = np.kron([[0.5, 1, 2, 4]], np.ones((32, 32)))[..., None].repeat(3, axis=2)
    write_hdr("sky.png", hdr_signal(relative, curve), curve)
    levels = decode(Path("sky.png"))[16, 16::32, 1].astype(int)
    assert (np.diff(levels) >= 4).all()
    assert levels[1] > 215
