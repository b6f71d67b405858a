"""`export --format folder`, on a small library with every kind of file."""

import io
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from search_or_label.demo.study import draw_study
from search_or_label.formats.archive import zipped
from search_or_label.formats.copy_folder import OWN_FOLDER
from search_or_label.formats.metadata import embedded_packet
from search_or_label.settings.study import ExportSettings
from search_or_label.study.exporting import export
from search_or_label.study.folder import StudyFolder
from search_or_label.study.orders import Order
from tests.media import exiftool_fields, keywords_in, packet_of, program, write_clip, write_dng
from tests.workbench.studies import Study

FOLDER = ("export", "--format", "folder", "--out", "out")
TWINS = ["Reise/cafe\u0301.jpg", "Reise/cafe\u0301.DNG"]
TAGGED = ["0001.jpg", "0002.jpg", "0003.jpg", "0004.jpg", "a.heic", "b.png", "clip.mp4"]
TAGGED += ["Reise/café.jpg", "Reise/pier.jpg", "Reise/PIER.JPG"]
CONCEPTS = [
    {"name": "crane (Birds)", "path": ["Animals", "Birds", "crane"]},
    {"name": "crane (Structures)", "path": ["Structures", "crane"]},
]


def label(*rows):
    Path("labels.csv").write_text("\n".join(["image,concept,present", *rows]), encoding="utf-8")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    study = tmp_path_factory.mktemp("folder")
    draw_study(study, photos=12, web_images=0)
    photos = study / "photos"
    (photos / "Reise").mkdir()

    def take(number):
        path = photos / f"{number:04}.jpg"
        pixels = np.asarray(Image.open(path))
        path.unlink()
        return pixels

    names = {5: "a.heic", 6: "b.png", 7: "Reise/pier.jpg", 8: "Reise/PIER.JPG", 9: TWINS[0]}
    for number, name in names.items():
        Image.fromarray(pixels := take(number)).save(photos / name)
    write_dng(photos / TWINS[1], pixels)
    write_clip(photos / "clip.mp4", [take(10)])
    write_clip(photos / "0004.MOV", [np.asarray(Image.open(photos / "0004.jpg"))])
    Image.open(photos / "0003.jpg").save(photos / "0003.jpg", xmp=b"<x:xmpmeta")
    program("exiftool", "-overwrite_original", "-IPTC:Keywords=Oslo", photos / "0002.jpg")
    program("exiftool", "-XMP:Rating=3", "-HierarchicalSubject=Origami|crane", photos / "0002.xmp")
    (photos / "0011.jpg.xmp").write_bytes(packet_of("boat"))
    for number, path in enumerate(sorted(photos.rglob("*.*"))):
        os.utime(path, (1.5e9 + number * 60,) * 2)
    settings = {"photos": "photos", "concepts": CONCEPTS, "spaces": ["color"], "videos": True}
    never = {"thresholds": {concept["name"]: 99 for concept in CONCEPTS}}
    settings |= {"labels": "labels.csv", "labels_complete": False, "export": never}
    (study / "study.yaml").write_text(yaml.safe_dump(settings))
    (study / "labels.csv").write_text("image,concept,present\n0001.jpg,crane (Birds),1")
    Study(study).catalogue_photos()
    return study


@pytest.fixture(autouse=True)
def library(drawn, folder):
    shutil.copytree(drawn, folder, dirs_exist_ok=True)
    label(*(f"{name},crane (Birds),1" for name in TAGGED), "0001.jpg,crane (Structures),1")


def files(folder):
    paths = (path for path in Path(folder).rglob("*") if OWN_FOLDER not in path.parts)
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()
    }


def paths_in(name):
    return exiftool_fields(f"out/{name}")["XMP-lr:HierarchicalSubject"]


def test_every_file_is_copied_with_its_time_and_the_tags_are_inside_or_beside_it(command):
    originals = files("photos")
    said = command(*FOLDER)
    copies = files("out")
    assert files("photos") == originals
    assert "Wrote 11 tags for 10 of 12 photos to out" in said
    assert "1 pictures have their tags in a sidecar, and not inside, such as '0003.jpg'" in said
    new = ["0003.jpg", "a.heic", "clip.mp4", TWINS[1], TWINS[1].removesuffix(".DNG")]
    assert copies.keys() == originals.keys() | {f"{name}.xmp" for name in new}
    assert all(keywords_in(Path(f"out/{name}.xmp")) == ["crane"] for name in new)
    for name in originals:
        assert Path("out", name).stat().st_mtime_ns == Path("photos", name).stat().st_mtime_ns
    for name in ("0000.jpg", "0003.jpg", "0004.MOV", "a.heic", "clip.mp4", TWINS[1]):
        assert copies[name] == originals[name]
    assert paths_in("0001.jpg") == ["Animals|Birds|crane", "Structures|crane"]
    assert paths_in("b.png") == paths_in(TWINS[0]) == ["Animals|Birds|crane"]


def test_the_users_keywords_go_inside_and_their_sidecar_goes_along(command):
    command("export", "--merge")
    label("0002.jpg,crane (Structures),1")
    command(*FOLDER)
    assert paths_in("0002.jpg") == ["Origami|crane", "Oslo", "Structures|crane"]
    assert paths_in("0002.xmp") == ["Origami|crane", "Structures|crane"]
    assert exiftool_fields("out/0002.xmp")["XMP-xmp:Rating"] == 3
    assert paths_in("0011.jpg") == ["boat"]
    # Those that the merge made hold only tags that are gone.
    assert {name for name in files("out") if "xmp" in name} == {"0002.xmp", "0011.jpg.xmp"}


def test_a_second_export_replaces_only_our_own_unchanged_copies(command):
    Path("out").mkdir()
    theirs = {"clip.mp4": b"another clip", "notes.txt": b"mine"}
    for name, content in theirs.items():
        Path("out", name).write_bytes(content)
    assert "1 photos were not copied, such as 'clip.mp4'" in command(*FOLDER)
    program("exiftool", "-P", "-overwrite_original", "-XMP:Rating=5", "out/0004.jpg")
    theirs["0004.jpg"] = Path("out/0004.jpg").read_bytes()
    label("0001.jpg,crane (Structures),1")
    assert "2 photos were not copied" in command(*FOLDER)
    after = files("out")
    assert {name: after[name] for name in theirs} == theirs
    assert paths_in("0001.jpg") == ["Structures|crane"]
    assert after["b.png"] == Path("photos/b.png").read_bytes()
    assert not {"a.heic.xmp", "clip.mp4.xmp"} & after.keys()
    Path("out/0004.jpg").unlink()
    assert "of 1 changed photos" in command(*FOLDER, "--changed")
    assert Path("out/0004.jpg").exists()


def test_a_copy_is_not_replaced_by_another_picture_that_has_taken_its_name(command):
    command(*FOLDER)
    copies = files("out")
    Image.open("photos/0001.jpg").save("photos/a.heic")
    Path("photos/0001.jpg").unlink()
    Path("photos/0000.jpg").rename("photos/0001.jpg")
    label("b.png,crane (Birds),1")
    said = command(*FOLDER)
    assert "2 photos were not copied" in said
    assert "is the copy of another picture" in said
    for name in ("0001.jpg", "a.heic", "a.heic.xmp"):
        assert Path("out", name).read_bytes() == copies[name]


def test_no_link_leads_a_copy_elsewhere(command):
    originals = files("photos")
    Path("out").mkdir()
    Path("out/Reise").symlink_to("../photos/Reise")
    Path("out/0001.jpg").symlink_to("../photos/0001.jpg")
    Path("out/0004.jpg").symlink_to("../nothing.jpg")
    Path("out/b.png").hardlink_to("photos/b.png")
    assert "6 photos were not copied" in command(*FOLDER)
    assert files("photos") == originals
    assert not Path("nothing.jpg").exists()


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("photos", "among the study's photos"),
        ("photos/new/copies", "among the study's photos"),
        ("link/copies", "among the study's photos"),
        ("drive/more", "among the study's photos"),
        ("drive", "holds the study's photos"),
        (".", "holds the study's photos"),
        ("notes.txt", "is a file"),
        ("copies.zip", "go into a folder"),
    ],
)
def test_a_place_that_cannot_take_the_copies_is_refused(command, out, cause):
    Path("link").symlink_to("photos")
    Path("drive/more").mkdir(parents=True)
    Path("photos/more").symlink_to("../drive/more")
    Path("notes.txt").write_text("mine")
    with pytest.raises(SystemExit, match=cause):
        command(*FOLDER[:-1], out)
    assert not list(Path().rglob(OWN_FOLDER))


def test_a_lack_of_room_is_found_before_the_first_copy(command, monkeypatch):
    command(*FOLDER[:-1], "measured")
    needed = sum(map(len, files("measured").values()))
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=needed - 1))
    with pytest.raises(SystemExit, match=r"need about 0\.\d MB"):
        command(*FOLDER)
    assert not Path("out").exists()


def test_names_that_differ_only_in_case_are_kept_apart_where_the_disk_would_not(command):
    # On such a disk, our own folder is found in capitals too.
    Path("out", OWN_FOLDER.upper()).mkdir(parents=True)
    assert "1 photos went into a subfolder" in command(*FOLDER)
    piers = {name for name in files("out") if "pier" in name.lower()}
    assert piers == {"Reise/PIER.JPG", "Reise/same name 2/pier.jpg"}


def test_a_kill_leaves_no_half_file_and_the_next_export_finishes(command):
    script = f"""import os, shutil
from search_or_label.commands.main import main
whole, calls = shutil.copyfileobj, []
def half(source, target):
    calls.append(None)
    if len(calls) == 5:
        target.write(source.read(100)), target.flush(), os.kill(os.getpid(), 9)
    whole(source, target)
shutil.copyfileobj = half
main({list(FOLDER)})"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    command(*FOLDER[:-1], "whole")
    assert len(files("out")) == 4
    assert files("out").items() < files("whole").items()
    label("0000.jpg,crane (Birds),1")
    assert "not copied" not in command(*FOLDER)
    assert embedded_packet(Path("out/0001.jpg")).listed() == {}
    assert [path.name for path in Path("out", OWN_FOLDER).iterdir()] == ["copies.jsonl"]


def test_a_selection_takes_its_twins_and_says_what_else_the_folder_holds(command):
    command(*FOLDER, "--where", "name:0004.jpg")
    assert files("out").keys() == {"0004.jpg", "0004.MOV"}
    said = command(*FOLDER, "--where", "name:0001.jpg")
    assert "also holds 2 files of an earlier export" in said
    assert files("out").keys() == {"0001.jpg", "0004.jpg", "0004.MOV"}


def test_the_archive_has_what_the_folder_has_and_says_what_it_lacks(command):
    command(*FOLDER)
    settings = ExportSettings(thresholds={concept["name"]: 99 for concept in CONCEPTS})
    order = Order("folder", Path("unused"), for_download=True)
    exported = export(StudyFolder(Path("study.yaml")), settings, order)
    Path("photos/a.heic").unlink()
    archive = zipfile.ZipFile(io.BytesIO(b"".join(zipped(exported.members()))))
    packed, expected = {name: archive.read(name) for name in archive.namelist()}, files("out")
    assert b"Not copied: a.heic" in packed.pop("export warnings.txt")
    expected["Reise/same name 2/pier.jpg"] = expected.pop("Reise/pier.jpg")
    assert packed == {name: content for name, content in expected.items() if "heic" not in name}
    assert archive.getinfo("0001.jpg").date_time[0] == 2017
    assert not Path("unused").exists()


@pytest.mark.parametrize("name", ["tags.csv", "tags.parquet"])
def test_a_table_has_each_concepts_path(command, name):
    command("export", "--out", name)
    table = pd.read_csv(name) if name.endswith("csv") else pd.read_parquet(name)
    assert table.query("image == '0001.jpg'")[["concept", "path"]].to_numpy().tolist() == [
        ["crane (Birds)", "Animals|Birds|crane"],
        ["crane (Structures)", "Structures|crane"],
    ]
