import struct
from pathlib import Path

import pandas as pd
import pytest
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from search_or_label.layout import Layout
from search_or_label.library import notes
from search_or_label.library.rough_tags import tagged_by_text
from search_or_label.settings.concepts import Concept
from search_or_label.study.inputs import Inputs
from tests.media import exported_packet, packet_of, program

layout = Layout()

pytestmark = pytest.mark.usefixtures("folder")

EXPECTED = {"dog": ["a.jpg", "trip/b.JPG"], "stop sign": ["a.jpg"]}


def packet(keyword, field="subject", namespace="http://purl.org/dc/elements/1.1/"):
    return f"""<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
        <r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description/>
        <r:Description xmlns:n="{namespace}"><n:{field}><r:Seq><r:li>{keyword}</r:li></r:Seq>
        </n:{field}></r:Description></r:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


def add_iptc(path, *keywords):
    records = b"".join(b"\x1c\x02\x19" + struct.pack(">H", len(word)) + word for word in keywords)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
    jpeg = path.read_bytes()
    path.write_bytes(jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(block) + 2) + block + jpeg[2:])


@pytest.fixture
def tagged(plan):
    """Plans the study, and returns the photos that have each concept's rough tag, by its name."""

    def read(tags, **more):
        concepts = plan(tags=tags, **more).concepts
        rough_tags = Inputs.planned(layout).rough_tags
        return {concept.name: rough_tags.get(concept.key, []) for concept in concepts}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "image,tag\na.jpg,dog\na.jpg,Stop-Signs\nb,dogs\n000123,hotdog\n",
        'File;Keywords\na.jpg;"dog, stop sign"\nb;beach|Dog\n000123;\n',
        'image,caption\na.jpg,"A dog\'s lead,\ntied to a STOP sign."\nb,Dogs!\n000123,hotdog\n',
        "image,tags,description\na.jpg,dog,by the stop sign\nb,,two dogs\n",
    ],
)
def test_tags_lists_and_captions_give_the_same(tagged, text):
    Path("tags.csv").write_text(text)
    assert tagged("tags.csv") == EXPECTED


def test_a_parquet_column_can_hold_lists(tagged):
    table = pd.DataFrame(
        {"image": ["a", "b", "000123"], "tags": [["dog", "stop sign"], ["dog"], []]}
    )
    table.to_parquet("tags.parquet")
    assert tagged("tags.parquet") == EXPECTED


@pytest.mark.parametrize(
    ("name", "showing", "other"),
    [("犬", "公園の犬です", "公園の猫"), ("कुत्ता", "एक कुत्ता है", "कुत्ते"), ("c++", "in C++.", "in C")],
)
def test_captions_work_in_any_script(name, showing, other):
    concept = Concept(name=name)
    captions = pd.Series({"a": showing, "b": other})
    assert tagged_by_text(captions, [concept]) == {concept.key: {"a"}}


def test_tags_that_fit_no_concept_get_a_notice(plan):
    Path("tags.csv").write_text("image,tag\na.jpg,A dog in the park\n")
    assert "must be called 'caption'" in plan(tags="tags.csv").notices[0]


def test_folder_names_are_tags_but_file_names_are_not(tagged, add_photo):
    for name in ("2019 Dogs_and_cats/x/1.jpg", "stop/sign/2.jpg", "stop-signs/3.jpg", "dog.jpg"):
        add_photo(name)
    assert tagged({"folders": True}) == {
        "dog": ["2019 Dogs_and_cats/x/1.jpg"],
        "stop sign": ["stop-signs/3.jpg"],
    }


def test_keywords_are_read_wherever_programs_put_them(tagged, add_photo):
    png, exif = PngInfo(), Image.Exif()
    png.add_itxt("XML:com.adobe.xmp", packet("dog").decode())
    exif[ExifTags.Base.XPKeywords] = "beach;Dog\0".encode("utf-16-le")
    for name in ("k/xmp.jpg", "k/xmp.webp", "k/xmp.avif"):
        add_photo(name, xmp=packet("Dogs"))
    add_photo("k/xmp.png", pnginfo=png)
    add_photo("k/xmp.tif", tiffinfo={700: packet("dog")})
    add_photo("k/windows.jpg", exif=exif)
    add_iptc(add_photo("k/iptc-one.jpg"), b"dog")
    add_iptc(add_photo("k/iptc-many.jpg"), b"caf\xe9", b"dog")
    nested = packet("Animals|Dog", "hierarchicalSubject", "http://ns.adobe.com/lightroom/1.0/")
    add_photo("k/lightroom.jpg").with_suffix(".XMP").write_bytes(nested)
    add_photo("k/digikam.jpg").with_suffix(".jpg.xmp").write_bytes(packet("dog"))
    expected = sorted(
        f"k/{p.name}" for p in Path("photos/k").iterdir() if p.suffix.lower() != ".xmp"
    )

    add_photo("flag.jpg", xmp=packet("dog", "Label", "http://ns.adobe.com/xap/1.0/"))
    add_photo("malformed.jpg", xmp=b"<dog")
    Path("photos/damaged.jpg").write_text("dog")
    Path("photos/a.jpg.xmp").write_bytes(exported_packet("dog"))
    assert tagged({"keywords": True})["dog"] == expected


def test_keywords_mean_what_their_programs_meant(tagged, add_photo):
    windows = Image.Exif()
    windows[ExifTags.Base.XPKeywords] = "Animals/dog\0".encode("utf-16-le")
    add_photo("windows.jpg", exif=windows)
    add_iptc(add_photo("latin.jpg"), "Möwe".encode("latin-1"))
    add_iptc(add_photo("utf8.jpg"), "Möwe".encode())
    add_photo("surname.jpg", xmp=packet_of("Dog, Jane"))
    add_photo("pair.JPG").with_suffix(".NEF").write_text("raw")
    Path("photos/pair.NEF.xmp").write_bytes(packet_of("dog"))
    assert tagged({"keywords": True}, concepts=["dog", "Möwe"]) == {
        "dog": ["pair.JPG", "windows.jpg"],
        "Möwe": ["latin.jpg", "utf8.jpg"],
    }


@pytest.mark.parametrize(
    ("photo", "note"),
    [
        ("x.jpg", "x.jpg.json"),
        ("album/x.jpg", "album/x.jpg.supplemental-metadata.json"),
        ("x(1).jpg", "x.jpg.supplemental-metadata(1).json"),
        ("x-edited.jpg", "x.jpg.json"),
        (
            "PXL_20230101_101010101.PORTRAIT.jpg",
            "PXL_20230101_101010101.PORTRAIT.jpg.supplement.json",
        ),
    ],
)
def test_takeouts_descriptions_are_captions(tagged, add_photo, photo, note):
    add_photo(photo)
    Path("photos", note).write_text('{"title": "stop sign", "description": "Our dog, asleep"}')
    Path("photos/a.jpg.json").write_text('["dog"')
    assert tagged({"keywords": True}) == {"dog": [photo], "stop sign": []}


def test_our_tags_do_not_come_back_after_another_program_has_rewritten_them(tagged, add_photo):
    Path("photos/a.jpg.xmp").write_bytes(exported_packet("dog"))
    options = ("-overwrite_original", "-Rating=1", "-XMP-dc:Subject+=stop sign")
    program("exiftool", *options, "photos/a.jpg.xmp")
    # digiKam can be set to copy a sidecar's keywords into the photo.
    add_iptc(Path("photos/a.jpg"), b"dog")
    assert tagged({"keywords": True}) == {"dog": [], "stop sign": ["a.jpg"]}


def test_only_changed_files_are_opened_again(tagged, monkeypatch):
    assert tagged({"keywords": True})["dog"] == []
    opened, read = [], notes.read_notes
    monkeypatch.setattr(notes, "read_notes", lambda path: opened.append(path) or read(path))
    Path("photos/a.xmp").write_bytes(packet("dog"))
    assert tagged({"keywords": True})["dog"] == ["a.jpg"]
    assert opened == [Path("photos/a.xmp")]


CRANES = "Birds\n\tcrane\n\tgull {seagull}\n[Machines]\n\tcrane\n"


@pytest.mark.parametrize("column", ["tag", "caption"])
def test_a_word_of_two_terms_counts_only_with_its_level(tagged, column):
    Path("keywords.txt").write_text(CRANES)
    rows = "a,Birds | crane\nb,machines | Cranes\n000123,crane\n000123,seagull\n"
    Path("tags.csv").write_text(f"image,{column}\n{rows}")
    assert tagged("tags.csv", vocabulary="keywords.txt", concepts=[]) == {
        "Birds": ["a.jpg"],
        "crane (Birds)": ["a.jpg"],
        "crane (Machines)": ["trip/b.JPG"],
        "gull": ["000123.jpg"],
    }


def test_folders_and_nested_keywords_tell_namesakes_apart(tagged, add_photo):
    Path("keywords.txt").write_text(CRANES)
    add_photo("Machines/crane/1.jpg")
    add_photo("crane/2.jpg", xmp=packet_of("Animals|Birds|crane"))
    found = tagged({"folders": True, "keywords": True}, vocabulary="keywords.txt")
    assert found["crane (Birds)"] == ["crane/2.jpg"]
    assert found["crane (Machines)"] == ["Machines/crane/1.jpg"]
