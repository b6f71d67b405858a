"""Tags go into a picture's file, and nothing else in it changes. ExifTool reads all back."""

import io
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageSequence, IptcImagePlugin, PngImagePlugin

from search_or_label.formats.inside import with_tags
from search_or_label.formats.iptc import KeywordChange
from search_or_label.formats.jpeg import Jpeg
from search_or_label.formats.keywords import FLAT, XmpError, read_keywords, read_lists
from search_or_label.formats.xmp import Keyword
from tests.media import exiftool_fields, jpeg_bytes, packet_of, program

pytestmark = pytest.mark.usefixtures("folder")

PIXELS = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)
PICTURE = Image.fromarray(PIXELS)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
GULL = [Keyword(["Birds", "Möwe"], {"source": "model"})]
CAMERA = [
    *("-EXIF:Make=Canon", "-EXIF:Orientation#=6", "-EXIF:DateTimeOriginal=2019:07:14 10:20:30"),
    *("-EXIF:GPSLatitude=54.3", "-XMP:Rating=4", "-XMP:Title=Pier", "-XMP:Subject=Rome"),
]
LISTS = ["XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList"]
MOTION = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:GCamera="http://ns.google.com/photos/1.0/camera/" GCamera:MotionPhoto="1"
 xmlns:Container="http://ns.google.com/photos/1.0/container/"
 xmlns:Item="http://ns.google.com/photos/1.0/container/item/"><Container:Directory><rdf:Seq>
 <rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="Primary"/></rdf:li>
 <rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="MotionPhoto" Item:Length="14"/>
 </rdf:li></rdf:Seq></Container:Directory></rdf:Description></rdf:RDF></x:xmpmeta>"""


def saved(kind, **options):
    PICTURE.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def with_maker_notes():
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x927C] = b"a maker's note, with offsets of its own"
    return exif.tobytes()


def edited(name, content, *fields):
    Path(name).write_bytes(content)
    program("exiftool", "-m", "-overwrite_original", *fields, name)
    return Path(name).read_bytes()


def everything_in(content):
    """Without the fields that say where in the file something is."""
    Path("read").write_bytes(content)
    options = ["-json", "-n", "-b", "-G1", "-All", "-ICC_Profile", "--System:all"]
    (fields,) = json.loads(program("exiftool", *options, "read"))
    moving = ("Offsets", "XMPToolkit", "MPImageStart", "MPImageLength")
    return {name: value for name, value in fields.items() if not name.endswith(moving)}


def image_data(content):
    """The compressed pixels, as they are stored."""
    picture = Image.open(io.BytesIO(content))
    if picture.format == "TIFF":
        tags = picture.tag_v2
        parts = zip(tags.get(273) or tags[324], tags.get(279) or tags[325], strict=True)
        return b"".join(content[start : start + length] for start, length in parts)
    if picture.format == "WEBP":
        start = content.index(b"VP8 ") + 8
        return content[start : start + int.from_bytes(content[start - 4 : start], "little")]
    if picture.format == "PNG":
        return content[content.index(b"IDAT") :]
    return Jpeg(content).rest


def assert_only_keywords_differ(before, after):
    then, now = everything_in(before), everything_in(after)
    assert image_data(after) == image_data(before) != b""
    may_differ = ("Subject", "TagsList", "Keywords", "Digest", "WebP_Flags")
    kept = {name: value for name, value in then.items() if not name.endswith(may_differ)}
    assert {name: now.get(name) for name in kept} == kept
    assert "Birds|Möwe" in now["XMP-lr:HierarchicalSubject"]


def frames(content):
    return [frame.tobytes() for frame in ImageSequence.Iterator(Image.open(io.BytesIO(content)))]


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "tiff"])
def test_the_image_data_and_all_other_fields_stay(kind):
    before = edited(f"a.{kind}", saved(kind, icc_profile=PROFILE), *CAMERA)
    after = with_tags(before, GULL, [read_lists(packet_of("boat"))])
    assert_only_keywords_differ(before, after)
    assert everything_in(after)["XMP-dc:Subject"] == ["Rome", "boat", "Möwe"]


@pytest.mark.parametrize(
    "name", ["Portrait_6.jpg", "sugarshack.mpo", "pil_sample_cmyk.jpg", "tiff_16bit_RGB.tiff"]
)
def test_real_files_keep_their_maker_notes_and_further_pictures(study_data, name):
    before = (study_data / "image-formats" / name).read_bytes()
    after = with_tags(before, GULL, [])
    assert_only_keywords_differ(before, after)
    assert frames(after) == frames(before)


def test_a_motion_photo_keeps_its_clip_and_every_byte_outside_the_xmp():
    clip = b"\0\0\0\x0eftypmp42.."
    before = jpeg_bytes(PIXELS, exif=with_maker_notes(), xmp=MOTION.encode()) + clip
    after = with_tags(before, GULL, [])
    assert_only_keywords_differ(before, after)
    assert Jpeg(after).with_metadata(Jpeg(before).xmp, KeywordChange([], [])) == before


@pytest.mark.parametrize("xmp", [b"", packet_of("a")], ids=["new XMP", "XMP after the index"])
def test_a_gain_map_is_found_where_the_index_says(xmp):
    before = saved("mpo", save_all=True, append_images=[PICTURE.rotate(180)], xmp=xmp)
    after = with_tags(before, GULL, [])
    first, second = Image.open(io.BytesIO(after)).mpinfo[0xB002]
    assert frames(after) == frames(before)
    assert len(frames(after)) == 2
    assert first["Size"] + second["Size"] == len(after)


@pytest.mark.parametrize("kind", ["jpeg", "tiff"])
def test_iptc_gets_the_keywords_too_and_loses_only_ours(kind):
    fields = ["-IPTC:Keywords=harbour", "-IPTC:City=Kiel", "-Photoshop:IPTCDigest=new"]
    before = edited(f"a.{kind}", saved(kind), *fields)
    after = with_tags(before, GULL, [])
    assert_only_keywords_differ(before, after)
    now = everything_in(after)
    assert now["IPTC:Keywords"] == ["harbour", "Möwe"]
    if kind == "jpeg":
        assert now["Photoshop:IPTCDigest"] == now["File:CurrentIPTCDigest"]
    again = everything_in(with_tags(after, [Keyword(["dog"], {})], []))
    assert (again["IPTC:Keywords"], again["XMP-dc:Subject"]) == (["harbour", "dog"], "dog")


def test_iptc_in_an_older_encoding_stays_readable():
    before = edited("a.jpg", saved("jpeg"), "-IPTC:Keywords=Fähre")
    after = everything_in(with_tags(before, [*GULL, Keyword(["dog"], {})], []))
    assert after["IPTC:Keywords"] == ["Fähre", "dog"]


def test_our_tags_in_a_copy_are_not_taken_for_the_users():
    after = with_tags(jpeg_bytes(PIXELS, xmp=packet_of("Rome")), GULL, [])
    assert set(read_keywords(Jpeg(after).xmp).theirs) == {"Rome"}
    Path("a.jpg").write_bytes(with_tags(after, [], []))
    assert exiftool_fields("a.jpg") == {name: ["Rome"] for name in LISTS}


def test_iptcs_other_fields_keep_their_bytes_however_odd():
    odd = [(60, b"030405"), (90, b"Kiel"), (90, b"Oslo")]
    iptc = b"".join(bytes([0x1C, 2, tag, 0, len(text)]) + text for tag, text in odd)
    after = with_tags(saved("tiff", tiffinfo={33723: iptc}), [Keyword(["dog"], {})], [])
    fields = IptcImagePlugin.getiptcinfo(Image.open(io.BytesIO(after)))
    assert fields == {(2, 60): b"030405", (2, 90): [b"Kiel", b"Oslo"], (2, 25): b"dog"}


def with_compressed_xmp():
    texts = PngImagePlugin.PngInfo()
    texts.add_itxt("XML:com.adobe.xmp", packet_of("Rome").decode(), zip=True)
    return saved("png", pnginfo=texts)


def transparent_webp():
    Image.fromarray(np.dstack([PIXELS, PIXELS[..., 0]])).save(
        file := io.BytesIO(), "webp", lossless=True
    )
    return file.getvalue()


UNUSUAL = {
    "pages": saved("tiff", save_all=True, append_images=[PICTURE.rotate(180)] * 11),
    "animation": saved("webp", save_all=True, append_images=[PICTURE.rotate(180)]),
    "transparent": transparent_webp(),
    "compressed XMP": with_compressed_xmp(),
    **{kind: saved(kind, exif=with_maker_notes()) for kind in ("jpeg", "png", "webp")},
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_frames_maker_notes_and_what_follows_the_end_are_kept(name):
    before = UNUSUAL[name] + b"a phone's trailer"
    after = with_tags(before, GULL, [])
    then, now = (Image.open(io.BytesIO(content)) for content in (before, after))
    assert frames(after) == frames(before)
    assert now.info.get("exif") == then.info.get("exif")
    assert after.count(b"a phone's trailer") == 1
    theirs = read_lists(then.info["xmp"])[FLAT] if "xmp" in then.info else []
    assert read_lists(now.info["xmp"])[FLAT] == [*theirs, "Möwe"]


@pytest.mark.parametrize(
    ("content", "keywords", "cause"),
    [
        (saved("jpeg"), [Keyword([f"keyword {n}"], {}) for n in range(500)], "too large"),
        (saved("jpeg", xmp=b"<x:xmpmeta"), GULL, "not well-formed"),
        *((saved(kind)[:100], GULL, "damaged") for kind in ("jpeg", "png", "webp", "tiff")),
        (saved("tiff", big_tiff=True), GULL, "classic TIFF"),
    ],
    ids=["packet", "XMP", "JPEG", "PNG", "WebP", "TIFF", "BigTIFF"],
)
def test_a_file_that_cannot_take_the_tags_says_why(content, keywords, cause):
    with pytest.raises(XmpError, match=cause):
        with_tags(content, keywords, [])


@given(st.sampled_from(list(UNUSUAL)), st.dictionaries(st.integers(0, 200), st.integers(0, 255)))
def test_a_damaged_file_gets_the_tags_or_is_refused(name, damage):
    content = bytearray(UNUSUAL[name])
    for place, value in damage.items():
        content[place] = value
    with suppress(XmpError):
        assert "Birds|Möwe".encode() in with_tags(bytes(content), GULL, [])
