"""Raw files, JPEG XL, clips, and the TIFFs and JPEGs that Pillow alone gets wrong."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import av
import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from search_or_label.features.decoding import UnreadablePhotoError, decode, decode_frames
from search_or_label.features.keyframes import MOST_KEYFRAMES
from tests.features.pictures import flat
from tests.media import jpeg_bytes, write_clip, write_dng

pytestmark = pytest.mark.usefixtures("folder")

BLOCKS = np.random.default_rng(0).integers(30, 256, (3, 2, 3), dtype=np.uint8)
BLOCKS[0, 0] = 255
RIGHT = np.kron(BLOCKS, np.ones((32, 32, 1), "u1"))
GREY = RIGHT[..., 0]
DEEP = RIGHT.astype(np.uint16) * 257
CLEAR_AT_THE_TOP = np.where(np.arange(96)[:, None] < 32, 0, 255).repeat(64, 1).astype(np.uint8)


def assert_shows(pixels, right, within=3):
    right = np.dstack([right] * 3) if right.ndim == 2 else right
    assert pixels.shape == right.shape
    assert np.abs(pixels.astype(int) - right).mean() <= within


def on_white(picture):
    return np.concatenate([np.full_like(picture[:32], 255), picture[32:]])


def as_lab(picture):
    lab = cv2.cvtColor(picture, cv2.COLOR_RGB2Lab)
    return np.dstack([lab[..., 0], lab[..., 1:] ^ 128])


ALPHA = {"extrasamples": ["unassalpha"]}
TIFFS = {
    "turned": (np.rot90(GREY), {"extratags": [(274, "H", 1, 6)]}, GREY),
    "min is white": (65535 - DEEP[..., 0], {"photometric": "miniswhite"}, GREY),
    "float": ((RIGHT / 255).astype(np.float32), {"photometric": "rgb"}, RIGHT),
    "planar": (DEEP.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, RIGHT),
    "lab": (as_lab(RIGHT), {"photometric": "cielab"}, RIGHT),
    "grey and alpha": (np.dstack([GREY, CLEAR_AT_THE_TOP]), ALPHA, on_white(GREY)),
    "cmyk and alpha": (
        np.dstack([255 - RIGHT, 0 * GREY, CLEAR_AT_THE_TOP]),
        {"photometric": "separated", "planarconfig": "contig", **ALPHA},
        on_white(RIGHT),
    ),
    "lzma": (RIGHT, {"compression": "lzma"}, RIGHT),
}


@pytest.mark.parametrize(("stored", "options", "right"), TIFFS.values(), ids=TIFFS)
def test_a_tiff_is_read_as_a_viewer_shows_it(stored, options, right):
    tifffile.imwrite("scan.tif", stored, **options)
    assert_shows(decode(Path("scan.tif")), right, within=5)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixel(progressive):
    whole, path = jpeg_bytes(RIGHT, progressive=progressive), Path("photo.jpg")
    path.write_bytes(whole[:-2])
    assert_shows(decode(path), RIGHT, within=5)
    path.write_bytes(whole[:-150])
    with pytest.raises(UnreadablePhotoError, match="truncated"):
        decode(path)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_video_may_follow_where_the_end_marker_should_be(progressive, seed):
    exif = Image.Exif()
    exif[0x927C] = jpeg_bytes(GREY)
    whole = jpeg_bytes(RIGHT, progressive=progressive, exif=exif)
    trailer = b"\0\0\0\x18ftypmp42" + np.random.default_rng(seed).bytes(9000)
    Path("photo.jpg").write_bytes(whole[:-2] + trailer)
    assert_shows(decode(Path("photo.jpg")), RIGHT, within=5)


def test_a_heic_is_read_from_its_picture_and_not_its_thumbnail():
    large = Image.fromarray(np.random.default_rng(0).integers(0, 256, (900, 600, 3), np.uint8))
    for name, thumbnails in {"a.heic": [], "b.heic": [320]}.items():
        large.save(name, thumbnails=thumbnails, enc_params={"preset": "ultrafast"})
    np.testing.assert_array_equal(decode(Path("a.heic")), decode(Path("b.heic")))


@pytest.mark.parametrize("stored", [RIGHT, DEEP, GREY], ids=["8 bits", "16 bits", "grey"])
def test_jpeg_xl(stored):
    Path("photo.jxl").write_bytes(imagecodecs.jpegxl_encode(np.ascontiguousarray(stored)))
    assert_shows(decode(Path("photo.jxl")), GREY if stored.ndim == 2 else RIGHT)


def test_a_raw_file_is_read_from_its_preview_and_turned():
    sensor, preview = flat(9, 512, 768), np.rot90(RIGHT.repeat(4, 0).repeat(4, 1))
    write_dng("shot.dng", sensor, preview=np.ascontiguousarray(preview), orientation=6)
    assert_shows(decode(Path("shot.dng"), 96), RIGHT, within=5)


@pytest.mark.parametrize("preview", [None, flat(9, 48, 32)], ids=["none", "tiny"])
def test_without_a_usable_preview_the_sensor_is_developed(preview):
    write_dng("shot.DNG", RIGHT.repeat(4, 0).repeat(4, 1), preview=preview)
    developed = decode(Path("shot.DNG"), 96)
    assert np.corrcoef(developed.ravel(), RIGHT.ravel())[0, 1] > 0.95


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.mts", "libx264"), ("a.avi", "mpeg4")],
)
def test_a_clip_has_a_keyframe_for_each_second(name, codec):
    levels = [40, 90, 140, 190]
    write_clip(name, [flat(level, 64, 96) for level in levels], codec=codec)
    frames = decode_frames(Path(name))
    np.testing.assert_allclose([frame.pixels.mean() for frame in frames], levels, atol=4)
    assert [int(frame.time) for frame in frames] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("a.MOD", "vob", "mpeg2video"),
        ("a.TOD", "mpegts", "mpeg2video"),
        ("a.m2t", "mpegts", "mpeg2video"),
        ("a.ts", "mpegts", "libx264"),
        ("a.DV", "dv", "dvvideo"),
        ("a.ASF", "asf", "wmv2"),
    ],
)
def test_a_camcorders_clip_is_read(name, container, codec):
    pictures = [flat(level, 576, 720) for level in (60, 180)]
    write_clip(name, pictures, rate=25, codec=codec, format=container)
    levels = [frame.pixels.mean() for frame in decode_frames(Path(name))]
    np.testing.assert_allclose([levels[0], levels[-1]], [60, 180], atol=5)


@pytest.mark.parametrize("blank", range(0, 15, 2))
def test_a_damaged_frame_does_not_cost_the_clip(blank):
    write_clip("a.avi", [flat(level, 64, 96) for level in (40, 120, 200)], codec="mjpeg")
    with av.open("a.avi") as clip:
        start, size = [(packet.pos, packet.size) for packet in clip.demux()][blank]
    with Path("a.avi").open("r+b") as file:
        file.seek(start)
        file.write(bytes(size))
    levels = [frame.pixels.mean() for frame in decode_frames(Path("a.avi"))]
    np.testing.assert_allclose(levels, [40, 120, 200], atol=4)


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv", "a.mts"])
def test_a_clip_that_is_cut_off_gives_the_frames_that_it_has(name):
    noise = np.random.default_rng(0).integers(0, 256, (10, 64, 96, 3), dtype=np.uint8)
    write_clip(name, noise, options={"movflags": "faststart"} if name == "a.mp4" else {})
    os.truncate(name, Path(name).stat().st_size * 4 // 5)
    assert 6 <= len(decode_frames(Path(name))) <= 9


def test_a_long_clips_keyframes_are_capped_and_spread():
    write_clip("a.mp4", [flat(4 * second, 32, 32) for second in range(60)])
    times = [frame.time for frame in decode_frames(Path("a.mp4"))]
    assert [int(time // 5) for time in times] == list(range(MOST_KEYFRAMES))


def test_a_clip_is_shown_as_a_player_would():
    write_clip("phone.mov", [np.rot90(RIGHT)], rotation=-90)
    assert_shows(decode(Path("phone.mov")), RIGHT, within=6)
    write_clip("camcorder.mp4", [RIGHT[:, ::2]], aspect=2)
    assert_shows(decode(Path("camcorder.mp4")), RIGHT, within=8)


def test_a_playlist_called_a_clip_is_not_followed():
    write_clip("other.mp4", [RIGHT])
    Path("list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(UnreadablePhotoError, match="cannot be read"):
        decode(Path("list.mp4"))


@pytest.mark.parametrize("name", ["a.nef", "a.jxl", "a.mov", "a.tif"])
def test_damage_is_a_reason(name):
    Path(name).write_bytes(b"II*\0" + bytes(range(256)) * 9)
    with pytest.raises(UnreadablePhotoError):
        decode(Path(name))


def test_a_picture_too_large_for_the_memory_is_skipped_with_that_reason():
    Image.new("1", (20_000, 20_000)).save("map.png", compress_level=1)
    script = "from pathlib import Path; from search_or_label.features.decoding import decode; "
    ended = subprocess.run(
        [sys.executable, "-c", f"{script} decode(Path('map.png'))"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
        capture_output=True,
        text=True,
    )
    assert "UnreadablePhotoError: too large for the memory" in ended.stderr


def test_a_real_cameras_raw_file(study_data):
    pixels = decode(study_data / "faults/library/kodak.KDC")
    assert max(pixels.shape) == 256
    assert pixels.std() > 20
