"""A mixed library from `init` to merged sidecars, read back by ExifTool and Exiv2."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from search_or_label.demo.study import draw_study
from search_or_label.study.study import Study
from tests.features.pictures import flat
from tests.media import (
    exiftool_fields,
    keywords_in,
    packet_of,
    program,
    without_privileges,
    write_clip,
    write_dng,
)

MERGE = ("export", "--format", "xmp", "--merge")
ALL, NONE = (("--threshold", f"kite={score}") for score in (-99, 99))
LONG = "x" * 251
OURS = {"XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList"}
DEVELOPED = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
    xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:darktable="http://darktable.sf.net/"
    xmlns:lightroom="http://ns.adobe.com/lightroom/1.0/" xmp:Rating="4">
   <darktable:history><rdf:Seq>
    <rdf:li darktable:operation="exposure" darktable:params="00ff"/>
   </rdf:Seq></darktable:history>
   <dc:title><rdf:Alt>
    <rdf:li xml:lang="x-default">Pier &amp; sea</rdf:li><rdf:li xml:lang="de">Möwen</rdf:li>
   </rdf:Alt></dc:title>
   <dc:subject><rdf:Bag><rdf:li>Rome</rdf:li></rdf:Bag></dc:subject>
   <lightroom:hierarchicalSubject><rdf:Bag>
    <rdf:li>Places|Rome</rdf:li>
   </rdf:Bag></lightroom:hierarchicalSubject>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    study = tmp_path_factory.mktemp("mixed")
    draw_study(study, photos=160, web_images=30)
    photos, truth = study / "photos", pd.read_csv(study / "labels.csv")
    kites = set(truth.query("concept == 'kite'")["image"])
    kite, *_ = (np.asarray(Image.open(photos / name)) for name in sorted(kites))
    write_clip(photos / "clip.mp4", [*[flat(120, *kite.shape[:2])] * 3, kite])
    write_clip(photos / "0004.MOV", [np.asarray(Image.open(photos / "0004.jpg"))])
    write_dng(photos / "0001.DNG", np.asarray(Image.open(photos / "0001.jpg")))
    write_dng(photos / "alone.dng", kite.repeat(2, 0).repeat(2, 1))
    (photos / "0001.DNG.xmp").write_text(DEVELOPED)
    (photos / "0002.jpg.xmp").write_text(DEVELOPED)
    (photos / "0005.xmp").write_bytes(packet_of("toy|kite", field="lr:hierarchicalSubject"))
    (photos / "Album").mkdir()
    shutil.copy(photos / "0006.jpg", photos / "Album/copy.jpg")
    (photos / "0007.jpg").rename(photos / f"{LONG}.jpg")
    fields = [
        "-XMP:Rating=5",
        "-XMP:Label=Red",
        "-IPTC:Keywords=harbour",
        "-IPTC:Keywords=Oslo",
        "-EXIF:Copyright=Ann",
    ]
    program(
        "exiftool",
        "-overwrite_original",
        *fields,
        "-IPTC:Caption-Abstract=A pier",
        photos / "0003.jpg",
    )
    init = "init photos --concepts kite toy --web web --spaces color edge"
    for words in (init, "run -c2"):
        command = [sys.executable, "-m", "search_or_label", *words.split()]
        ended = subprocess.run(command, cwd=study, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
    return study


@pytest.fixture(autouse=True)
def library(mixed, folder):
    subprocess.run(["cp", "-pR", f"{mixed}/.", folder], check=True)


def contents():
    return {path: path.read_bytes() for path in Path("photos").rglob("[!.]*") if path.is_file()}


def test_init_finds_the_clips_and_the_parents_and_twins_are_one_photo():
    settings = yaml.safe_load(Path("study.yaml").read_text())
    assert settings["videos"] is True
    assert settings["concepts"] == [{"name": "kite", "parent": "toy"}, "toy"]
    scored = set(Study().scores().dropna(subset="kite").index)
    assert {"clip.mp4", "alone.dng", "0001.jpg", "0004.jpg"} <= scored
    assert not {"0001.DNG", "0004.MOV"} & scored


def test_a_clip_is_scored_by_its_best_keyframe_whose_time_is_exported(command):
    command("export", *ALL)
    tags = pd.read_csv("exports/tags.csv").query("concept == 'kite'").set_index("image")
    frames = Study().search(like="photos/clip.mp4", limit=1)
    assert list(frames["image"]) == ["clip.mp4"]
    assert tags["time"].dropna().to_dict() == {"clip.mp4": 3}
    anew = Study().score_photos(["photos/clip.mp4", "photos/0010.jpg"])["kite"].to_numpy()
    np.testing.assert_allclose(anew, tags["score"][["clip.mp4", "0010.jpg"]], atol=0.05)


def test_a_merge_changes_no_earlier_field(command):
    sidecars = ["0001.DNG.xmp", "0002.jpg.xmp"]
    before, files = {name: exiftool_fields(f"photos/{name}") for name in sidecars}, contents()
    command(*MERGE, *ALL)
    for name, earlier in before.items():
        now = exiftool_fields(f"photos/{name}")
        assert {k: now[k] for k in earlier.keys() - OURS} == {
            k: earlier[k] for k in earlier.keys() - OURS
        }
        assert now["XMP-dc:Subject"] == ["Rome", "kite", "toy"]
        assert now["XMP-lr:HierarchicalSubject"] == ["Places|Rome", "toy|kite", "toy"]
        assert now["XMP-digiKam:TagsList"] == ["Places/Rome", "toy/kite", "toy"]
        assert Path("sidecar-backups", name).read_bytes() == files[Path("photos", name)]
    assert b"toy/kite" in program("exiv2", "-px", "photos/0002.jpg.xmp")
    assert all(
        path.read_bytes() == content for path, content in files.items() if path.suffix != ".xmp"
    )
    assert "kite" in keywords_in(Path(f"photos/{LONG}.xmp"))
    assert not Path("photos/0005.jpg.xmp").exists()


@pytest.mark.parametrize(("words", "folder_name"), [(MERGE, "photos"), (MERGE[:3], "exports/xmp")])
def test_a_new_sidecar_carries_the_photos_own_metadata(command, words, folder_name):
    command(*words, *ALL)
    fields = exiftool_fields(f"{folder_name}/0003.jpg.xmp")
    kept = ["XMP-xmp:Rating", "XMP-xmp:Label", "XMP-dc:Description", "XMP-dc:Rights"]
    assert [fields[name] for name in kept] == [5, "Red", "A pier", "Ann"]
    assert all(fields[name][:2] == ["harbour", "Oslo"] for name in OURS)
    assert exiftool_fields(f"{folder_name}/0002.jpg.xmp")["XMP-xmp:Rating"] == 4


def test_only_our_own_tags_are_removed_later(command):
    command(*MERGE, *ALL)
    edits = ("-overwrite_original", "-XMP-dc:Subject+=boat", "-XMP-digiKam:TagsList+=Things/boat")
    program("exiftool", *edits, "photos/0002.jpg.xmp")
    command(*MERGE, *NONE, "--threshold", "toy=99")
    fields = exiftool_fields("photos/0002.jpg.xmp")
    assert fields["XMP-dc:Subject"] == ["Rome", "boat"]
    assert fields["XMP-digiKam:TagsList"] == ["Places/Rome", "Things/boat"]
    assert exiftool_fields("photos/0005.xmp") == {"XMP-lr:HierarchicalSubject": ["toy|kite"]}


def test_a_keyword_that_the_user_nests_under_our_tags_name_is_theirs(command):
    command(*MERGE, *ALL)
    program("exiftool", "-overwrite_original", "-TagsList+=Mine/kite", "photos/0002.jpg.xmp")
    command("export", "--unmerge")
    assert "Mine/kite" in exiftool_fields("photos/0002.jpg.xmp")["XMP-digiKam:TagsList"]


def test_a_sidecar_with_no_keywords_does_not_come_to_hide_the_photos_own(command):
    program("exiftool", "-Rating=2", "photos/0003.jpg.xmp")
    before = contents()
    for _ in range(2):
        command(*MERGE, *ALL)
        fields = exiftool_fields("photos/0003.jpg.xmp")
        assert all(fields[name][:2] == ["harbour", "Oslo"] for name in OURS)
    command("export", "--unmerge")
    assert contents() == before


def test_an_exported_copy_that_replaces_the_users_sidecar_is_theirs(command):
    Path("photos/0002.xmp").write_bytes(packet_of("other"))
    command(*MERGE[:3], *ALL)
    shutil.copy("exports/xmp/0002.jpg.xmp", "photos")
    assert "of 0 changed" not in command(*MERGE, *ALL, "--changed")
    command("export", "--unmerge")
    assert keywords_in(Path("photos/0002.jpg.xmp")) == ["Rome"]


def test_lightrooms_sidecar_is_made_beside_others_and_carries_the_raw_twins_metadata(command):
    write_dng("photos/0008.DNG", np.asarray(Image.open("photos/0008.jpg")))
    program("exiftool", "-overwrite_original", "-XMP:Rating=3", "photos/0008.DNG")
    command(*MERGE, *ALL)
    command("export", "--format", "xmp-lightroom", "--merge", *ALL)
    fields = exiftool_fields("photos/0008.xmp")
    assert (fields["XMP-xmp:Rating"], fields["XMP-dc:Subject"]) == (3, ["kite", "toy"])


def test_a_sidecar_that_two_photos_share_gets_neithers_tags(command):
    Image.new("RGB", (9, 9)).save("photos/0005.png")
    shared = Path("photos/0005.xmp").read_bytes()
    command(*MERGE, *ALL)
    assert Path("photos/0005.xmp").read_bytes() == shared
    assert "toy" in keywords_in(Path("photos/0005.jpg.xmp"))


def test_a_second_merge_writes_nothing_and_unmerge_gives_every_byte_back(command):
    before = contents()
    command(*MERGE, *ALL)
    times = {path: path.stat().st_mtime_ns for path in contents()}
    command(*MERGE, *ALL)
    assert times == {path: path.stat().st_mtime_ns for path in contents()}
    command("export", "--unmerge")
    assert contents() == before


@pytest.mark.parametrize(
    "content",
    ["<x:xmpmeta", DEVELOPED.replace('"00ff"', "\"type='Bag' 00ff\"")],
    ids=["cut", "odd"],
)
def test_a_sidecar_that_cannot_be_kept_whole_is_left_alone(command, content):
    Path("photos/0002.jpg.xmp").write_text(content)
    assert "1 sidecars could not be written" in command(*MERGE, *ALL)
    assert Path("photos/0002.jpg.xmp").read_text() == content
    Path("photos/0002.jpg.xmp").write_text(DEVELOPED)
    assert "of 1 changed photos" in command(*MERGE, *ALL, "--changed")


@pytest.mark.parametrize("merge_again", [False, True])
def test_unmerge_gives_every_byte_back_after_folders_have_moved(command, merge_again):
    Path("photos/Trip").mkdir()
    for name in ("0002.jpg", "0002.jpg.xmp"):
        Path("photos", name).rename(Path("photos/Trip", name))
    Path("photos/Album/copy.jpg.xmp").write_text(DEVELOPED.replace("\n", "\r\n"))
    before = {path.name: content for path, content in contents().items()}
    command(*MERGE, *ALL)
    Path("photos/Trip").rename("photos/Rome")
    Path("photos/Album").rename("photos/Trip")
    if merge_again:
        command(*MERGE, *NONE, "--threshold", "toy=-99")
    Path("photos/0009.jpg").rename("0009.jpg")
    command("export", "--unmerge")
    Path("0009.jpg").rename("photos/0009.jpg")
    assert {path.name: content for path, content in contents().items()} == before


def test_a_backup_is_on_the_disk_before_its_sidecar_is_replaced(command, monkeypatch):
    sidecar, synced = Path("photos/0002.jpg.xmp"), set()

    def note(descriptor):
        if sidecar.read_text() == DEVELOPED:
            synced.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", note)
    command(*MERGE, *ALL)
    backup = Path("sidecar-backups", sidecar.name)
    assert {backup.stat().st_ino, backup.parent.stat().st_ino} <= synced


def test_only_what_was_written_is_counted_and_nothing_is_a_failure(command):
    command("export", *ALL)
    tags = pd.read_csv("exports/tags.csv").query("image != 'Album/copy.jpg'")
    for folder in ("photos/Album", "photos"):
        Path(folder).chmod(0o555)
    failed = without_privileges(*MERGE, *ALL)
    Path("photos").chmod(0o755)
    partly = without_privileges(*MERGE, *ALL)
    Path("photos/Album").chmod(0o755)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "No tag was written" in failed.stderr
    assert f"Wrote {len(tags)} tags for {tags['image'].nunique()} of " in partly.stdout
    assert "1 sidecars could not be written" in partly.stderr


@pytest.mark.parametrize("words", [MERGE, MERGE[:3]])
def test_the_export_says_how_to_see_the_tags(command, words):
    said = command(*words, *ALL)
    assert all(name in said for name in ("digiKam", "darktable", "Immich", "Lightroom", "JPEG"))


def test_a_kill_leaves_each_sidecar_old_or_new(command):
    before = contents()
    # It dies with a sidecar of the user's written in full, but not yet in its place.
    script = f"""import os, sys
from search_or_label.commands.main import main
is_sidecar = lambda descriptor: "/photos/" in os.readlink(f"/proc/self/fd/{{descriptor}}")
os.fsync = lambda descriptor: is_sidecar(descriptor) and os.kill(os.getpid(), 9)
main({[*MERGE, *ALL]})"""
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ)
    assert ended.returncode == -signal.SIGKILL
    killed = contents()
    command(*MERGE, *ALL)
    after = contents()
    assert before != killed != after
    assert [p for p, content in killed.items() if content not in (before.get(p), after[p])] == []


def test_exact_copies_are_tagged_alike(command):
    Path("fix.csv").write_text("image,concept,present\nAlbum/copy.jpg,kite,1\n")
    command("import", "fix.csv")
    command("export", *NONE)
    tags = pd.read_csv("exports/tags.csv").query("concept == 'kite'")
    assert list(tags["image"]) == ["0006.jpg", "Album/copy.jpg"]
