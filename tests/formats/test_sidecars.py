"""After a merge, a photo manager shows everything as before, and our tags besides.

ExifTool writes the photos and reads all back. `immich`, `digikam` and `darktable` follow how those
programs combine a photo with its sidecar.
"""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from search_or_label.formats.metadata import read_notes
from search_or_label.formats.records import PhotoTags, Tag
from search_or_label.formats.sidecars import Sidecars
from tests.media import exiftool_fields, program, write_clip

pytestmark = pytest.mark.usefixtures("folder")

PICTURE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)
CATEGORIES = (
    '<Categories><Category Assigned="0">Events<Category Assigned="1">Fair</Category>'
    "</Category></Categories>"
)
CAMERA = [
    ["-EXIF:DateTimeOriginal=2019:07:14 10:20:30"],
    ["-EXIF:OffsetTimeOriginal=+02:00", "-EXIF:SubSecTimeOriginal=25"],
    ["-EXIF:CreateDate=2019:07:14 10:20:31"],
    ["-EXIF:Orientation#=6"],
    [
        "-EXIF:GPSLatitude=54.3",
        "-EXIF:GPSLatitudeRef=S",
        "-EXIF:GPSLongitude=10.1",
        "-EXIF:GPSLongitudeRef=E",
    ],
    ["-EXIF:Model=K-5"],
    ["-EXIF:Rating=2"],
    ["-EXIF:UserComment=Taken from the ferry"],
    ["-EXIF:Copyright=Ann"],
]
IPTC = [
    ["-IPTC:Keywords=harbour", "-IPTC:Keywords=Oslo"],
    ["-IPTC:DateCreated=2018:01:02", "-IPTC:TimeCreated=03:04:05+01:00"],
    ["-IPTC:DigitalCreationDate=2017:01:02"],
    ["-IPTC:City=Kiel"],
]
EDITOR = [
    ["-XMP-xmp:CreateDate=2023:01:01 08:00:00"],
    ["-XMP-exif:DateTimeOriginal=2022:02:02 09:00:00"],
    ["-XMP-tiff:Orientation#=1"],
    ["-XMP-tiff:ImageWidth=6000", "-XMP-tiff:ImageHeight=4000", "-XMP-exif:ExifImageWidth=6000"],
    ["-XMP-exif:GPSLatitude=12.5", "-XMP-exif:GPSLongitude=-3.5"],
    ["-XMP-tiff:Model=another"],
    ["-XMP-xmp:Rating=4"],
    ["-XMP-xmp:Label=Red"],
    ["-XMP-dc:Title=Pier"],
    ["-XMP-dc:Subject=Möwe", "-XMP-dc:Subject=Rome"],
    ["-XMP-digiKam:TagsList=Family/Opa"],
    ["-XMP-microsoft:LastKeywordXMP=People/Oma"],
    ["-XMP-lr:HierarchicalSubject=Trips|Rome"],
    ["-XMP-mediapro:CatalogSets=Places|Kiel"],
    [f"-XMP-acdsee:Categories={CATEGORIES}"],
]
IMMICH_DATES = [
    *("SubSecDateTimeOriginal", "SubSecCreateDate", "DateTimeOriginal", "CreationDate"),
    *("CreateDate", "MediaCreateDate", "DateTimeCreated", "GPSDateTime"),
]
IMMICH_FIELDS = [
    *("Orientation", "ImageWidth", "ImageHeight", "ImageSize", "Rating", "Model"),
    *("GPSLatitude", "GPSLongitude"),
]
DIGIKAM_LISTS = [
    *("TagsList", "LastKeywordXMP", "HierarchicalSubject", "CatalogSets", "Categories", "Subject"),
    "Keywords",
]


def merge(photos, *names):
    """Tag these photos, in the folder `photos`, with these concepts."""
    existing = {p: [f"{p}.xmp"] for p in photos if Path("photos", f"{p}.xmp").exists()}
    sidecars = Sidecars(Path("photos"), existing, {}, {n: [n] for n in names}, by_stem=False)
    tags = [Tag(name, 1.0, "model") for name in names]
    outcome = sidecars.merge([PhotoTags(p, tags) for p in photos], set(), Path("backups"))
    assert outcome.left == {}


def write_with_exiftool(fields_by_file):
    commands = (
        ["-m", "-overwrite_original", *f, n, "-execute"] for n, f in fields_by_file.items() if f
    )
    Path("commands.txt").write_text("\n".join(str(line) for lines in commands for line in lines))
    program("exiftool", "-@", "commands.txt")


def make_photo(name, *fields):
    Path("photos").mkdir(exist_ok=True)
    if name.endswith((".mp4", ".mov")):
        write_clip(f"photos/{name}", [PICTURE])
    else:
        Image.fromarray(PICTURE).save(f"photos/{name}")
    if fields:
        write_with_exiftool({f"photos/{name}": fields})


def read_all(*options):
    files = json.loads(program("exiftool", "-json", "-n", *options, "photos"))
    return {Path(fields["SourceFile"]).name: fields for fields in files}


def keywords(fields, lists):
    """The first of these lists that has any."""
    entries = next((fields[name] for name in lists if name in fields), [])
    if entries == CATEGORIES:
        return {"Events/Fair"}
    return {entry.replace("|", "/") for entry in np.atleast_1d(entries)}


def immich(photo, sidecar):
    if sidecar.keys() & IMMICH_DATES:
        photo = {name: value for name, value in photo.items() if name not in IMMICH_DATES}
    fields = photo | sidecar
    shown = {name: fields.get(name) for name in IMMICH_FIELDS}
    shown["date"] = next((fields[name] for name in IMMICH_DATES if name in fields), None)
    return shown, keywords(fields, ["TagsList", "HierarchicalSubject", "Keywords"])


def digikam(photo, sidecar):
    """It forgets the photo's XMP, its IPTC and its captions once there is a sidecar."""
    fields = sidecar or photo
    shown = {name: fields.get(name) for name in ("Label", "Title", "City", "UserComment")}
    shown["rights"] = fields.get("Rights", fields.get("Copyright"))
    shown["rating"] = fields.get("Rating", 2 if photo.get("Rating") == 2 else None)
    return shown, keywords(fields, DIGIKAM_LISTS)


def darktable(photo, sidecar):
    lists = ["HierarchicalSubject", "Subject"]
    return {}, keywords(sidecar, lists) or keywords(photo, lists) | keywords(photo, ["Keywords"])


def test_a_photo_manager_shows_everything_as_before_and_our_tags_besides():
    draw, fields = random.Random(0), {}
    names = [f"{n}.{draw.choice(['jpg', 'jpg', 'tif', 'png', 'webp', 'heic'])}" for n in range(150)]

    def some(groups):
        share = draw.choice([0.15, 0.4, 0.7])
        return [field for group in groups if draw.random() < share for field in group]

    for name in names:
        make_photo(name)
        has_iptc = name.endswith((".jpg", ".tif"))
        fields[f"photos/{name}"] = some(CAMERA + EDITOR + (IPTC if has_iptc else []))
        fields[f"photos/{name}.xmp"] = some(EDITOR) if draw.random() < 0.3 else []
    write_with_exiftool(fields)
    before, files = read_all(), {path: path.read_bytes() for path in Path("photos").iterdir()}
    merge(names, "dog")
    after = read_all()
    for name in names:
        for shows in (immich, digikam, darktable):
            (then, theirs), (now, all_of_them) = (
                shows(read[name], read.get(f"{name}.xmp", {})) for read in (before, after)
            )
            case = (shows.__name__, name, fields[f"photos/{name}"], fields[f"photos/{name}.xmp"])
            assert now == then, case
            # A flat keyword that is a level of a nested one is shown as that level.
            levels = {level for keyword in all_of_them for level in keyword.split("/")}
            assert theirs | {"dog"} <= all_of_them | levels, case
    merge(names)
    assert {path: path.read_bytes() for path in Path("photos").iterdir()} == files


def test_a_date_that_only_the_xmp_has_is_kept_whole():
    make_photo("scan.png", "-XMP-exif:DateTimeOriginal=1975:05:04 12:00:00+01:00")
    merge(["scan.png"], "dog")
    date = exiftool_fields("photos/scan.png.xmp")["XMP-exif:DateTimeOriginal"]
    assert date == "1975:05:04 12:00:00+01:00"


def test_a_development_that_is_in_the_pixels_is_not_copied():
    make_photo("a.jpg", "-XMP-crs:AlreadyApplied=True", "-XMP-crs:CropTop=0.2", "-XMP:Rating=3")
    merge(["a.jpg"], "dog")
    fields = exiftool_fields("photos/a.jpg.xmp")
    assert (fields["XMP-xmp:Rating"], "XMP-crs:CropTop" in fields) == (3, False)


def test_a_keyword_that_was_deleted_in_the_sidecar_does_not_come_back():
    make_photo("a.jpg", "-XMP-lr:HierarchicalSubject=old", "-IPTC:Keywords=old")
    write_with_exiftool({"photos/a.jpg.xmp": ["-XMP-lr:HierarchicalSubject=new"]})
    merge(["a.jpg"], "dog")
    assert exiftool_fields("photos/a.jpg.xmp")["XMP-digiKam:TagsList"] == ["new", "dog"]


def test_every_list_that_digikam_reads_gives_rough_tags():
    make_photo("a.jpg", *(field for group in EDITOR for field in group))
    assert set(read_notes(Path("photos/a.jpg")).theirs) == {
        *("Möwe", "Rome", "Family|Opa", "People|Oma", "Trips|Rome", "Places|Kiel", "Events|Fair")
    }


def test_a_tag_that_digikam_has_copied_into_other_lists_goes_from_those_too():
    make_photo("a.jpg")
    write_with_exiftool({"photos/a.jpg.xmp": ["-XMP-digiKam:TagsList=Events/Fair"]})
    merge(["a.jpg"], "dog")
    with_ours = CATEGORIES.replace(
        "</Categories>", '<Category Assigned="1">dog</Category></Categories>'
    )
    copies = [
        "-LastKeywordXMP=Events/Fair",
        "-LastKeywordXMP=dog",
        f"-XMP-acdsee:Categories={with_ours}",
    ]
    write_with_exiftool({"photos/a.jpg.xmp": copies})
    assert "dog" not in read_notes(Path("photos/a.jpg.xmp")).theirs
    merge(["a.jpg"], "cat")
    fields = exiftool_fields("photos/a.jpg.xmp")
    assert fields["XMP-digiKam:TagsList"] == ["Events/Fair", "cat"]
    assert fields["XMP-microsoft:LastKeywordXMP"] == ["Events/Fair"]
    assert fields["XMP-acdsee:Categories"] == CATEGORIES


def test_a_heics_keywords_are_those_of_its_primary_picture():
    Path("photos").mkdir()
    primary, other = Image.fromarray(PICTURE), Image.fromarray(PICTURE[::-1])
    for picture, keyword in ((primary, "pug"), (other, "depth")):
        write_with_exiftool({f"{keyword}.xmp": [f"-Subject={keyword}"]})
        picture.info["xmp"] = Path(f"{keyword}.xmp").read_bytes()
    primary.save("photos/a.heic", save_all=True, append_images=[other])
    merge(["a.heic"], "dog")
    assert exiftool_fields("photos/a.heic.xmp")["XMP-dc:Subject"] == ["pug", "dog"]


@pytest.mark.parametrize("name", ["a.mp4", "a.mov"])
@pytest.mark.parametrize(
    "fields",
    [
        ["-XMP-dc:Subject=Möwe", "-XMP-dc:Subject=pier"],
        ["-Microsoft:Category=Möwe", "-Microsoft:Category=pier"],
        ["-Keys:Keywords=Möwe,pier"],
        ["-ItemList:Keyword=Möwe, pier"],
    ],
    ids=["XMP", "Windows", "QuickTime", "iTunes"],
)
def test_a_clips_keywords_are_read_and_not_hidden(name, fields):
    dates = ["-QuickTime:CreateDate=2019:07:14 10:20:30", "-XMP-xmp:CreateDate=2023:01:01 08:00:00"]
    make_photo(name, *fields, *dates)
    assert read_notes(Path("photos", name)).theirs == ["Möwe", "pier"]
    merge([name], "dog")
    sidecar = exiftool_fields(f"photos/{name}.xmp")
    assert sidecar["XMP-digiKam:TagsList"] == ["Möwe", "pier", "dog"]
    assert "XMP-xmp:CreateDate" not in sidecar
