"""Labels and tags go with the picture, whatever it is called."""

import os
import zlib
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

LABELS = ("--format", "labels")

pytestmark = pytest.mark.usefixtures("study")


def renumber(first=0, last=79):
    """Move each photo to the name before it, and the first to the last one's."""
    paths = [Path(f"photos/{number:04}.jpg") for number in range(first, last + 1)]
    spare = paths[0].rename("spare")
    for earlier, later in pairwise(paths):
        later.rename(earlier)
    spare.rename(paths[-1])


@pytest.mark.parametrize("options", [LABELS, ()])
def test_an_export_before_the_next_run_follows_the_pixels(exported, study, options):
    # A table of rough tags goes by names, so it would tell the models of other pictures at once.
    study.configure(tags=None)
    before = exported(*options)
    renumber()
    assert exported(*options) == before


def test_the_labels_of_a_deleted_photo_do_not_pass_to_the_one_that_takes_its_name(exported, study):
    before = exported(*LABELS)
    renumber()
    Path("photos/0079.jpg").unlink()
    for _ in range(2):
        after = exported(*LABELS)
        assert after < before
        assert len(after) == len(before) - 1
        assert "1 labels are left out" in exported.said
        study.run()


def test_a_replaced_photo_loses_its_models_tags_until_the_next_run(exported):
    Image.new("RGB", (64, 48), "red").save("photos/0001.jpg")
    exported("--threshold", "tower=-99")
    assert "0001.jpg" not in set(pd.read_csv("out.csv")["image"])
    assert "1 photos have no score" in exported.said


def test_an_import_that_could_mean_either_picture_is_refused(command, exported, study):
    Path("tower_val.txt").write_text("0001 1\n0002 -1")
    before = exported(*LABELS)
    renumber()
    with pytest.raises(SystemExit, match="named other pictures at the last run"):
        command("import", "tower_val.txt")
    assert exported(*LABELS) == before
    study.run("features")
    command("import", "tower_val.txt")
    assert (zlib.crc32(Path("photos/0001.jpg").read_bytes()), "tower", 1) in exported(*LABELS)


def test_an_import_for_an_edited_photo_goes_with_what_it_shows_now(command, exported):
    Image.new("RGB", (64, 48), "red").save("photos/0001.jpg")
    Path("tower_val.txt").write_text("0001 1")
    command("import", "tower_val.txt")
    moved = Path("photos/0001.jpg").rename("photos/moved.jpg")
    assert (zlib.crc32(moved.read_bytes()), "tower", 1) in exported(*LABELS)


def test_a_labels_file_with_the_old_names_is_refused_until_it_is_saved_again(exported, study):
    study.configure(labels="labels.csv", labels_complete=True)
    study.run("features")
    renumber()
    with pytest.raises(SystemExit, match="have passed to other pictures"):
        exported(*LABELS)
    for _ in range(2):
        assert "have passed to other pictures" in study.attempt("features").stdout
        with pytest.raises(SystemExit, match="have passed to other pictures"):
            exported(*LABELS)
    study.append("labels.csv", "")
    exported(*LABELS)
    assert "have passed" not in exported.said


def test_saving_the_labels_file_counts_only_after_the_renumbering(exported, study):
    study.configure(labels="labels.csv", labels_complete=True)
    study.run("features")
    os.utime("labels.csv", (1, 1))
    renumber()
    with pytest.raises(SystemExit, match="have passed to other pictures"):
        exported(*LABELS)
    study.append("labels.csv", "")
    exported(*LABELS)
    assert "have other pixels than at the last run" in exported.said


def test_a_sidecar_does_not_stay_with_a_name_that_another_picture_has_taken(command):
    export = ("export", "--format", "xmp", "--out", "photos", "--threshold", "tower=-99")
    command(*export)
    Path("photos/0001.jpg").rename("photos/moved.jpg")
    Image.new("RGB", (64, 48), "red").save("photos/0001.jpg")
    command(*export)
    assert Path("photos/moved.jpg.xmp").exists()
    assert not Path("photos/0001.jpg.xmp").exists()
