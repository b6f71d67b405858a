"""What is out of reach for a while is not lost, and what could not be read is tried again."""

import errno
from pathlib import Path

import pytest
from PIL import Image

from search_or_label.layout import Layout
from search_or_label.library.shards import Listing
from search_or_label.settings.loading import read_config
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.steps.features import prepare
from tests.media import packet_of

LABELS = ("--format", "labels")


def unlink_the_drive():
    Path("drive").rename("away")
    return lambda: Path("away").rename("drive")


def unmount_the_drive():
    back = unlink_the_drive()
    Path("drive").mkdir()
    return back


def features(study):
    return {path: path.stat().st_mtime_ns for path in (study / "results/features").rglob("*.h5")}


@pytest.mark.parametrize("model_export", [unlink_the_drive, unmount_the_drive])
def test_a_drive_that_is_away_keeps_its_labels_tags_and_features(study, exported, model_export):
    labels, tags, described = exported(*LABELS), exported(), features(study)
    bring_back = model_export()
    assert "80 photos are out of reach" in study.attempt().stdout
    for options, before in ((LABELS, labels), ((), tags)):
        assert len(exported(*options)) == len(before)
        assert "80 photos are out of reach" in exported.said
    bring_back()
    study.run()
    assert features(study) == described
    assert (exported(*LABELS), exported()) == (labels, tags)
    assert "out of reach" not in exported.said


def test_a_shard_that_is_partly_away_changes_only_once_all_of_it_is_back(study):
    bring_back = unlink_the_drive()
    Path("photos/0001.jpg").unlink()
    assert not [job for job in study.run("features") if job.startswith("prepare")]
    bring_back()
    assert not study.computed(study.run())
    assert "0001.jpg" not in set(study.scores()["image"])


def test_a_hidden_file_does_not_fill_a_mount_point(study, exported):
    unmount_the_drive()
    Path("drive/.DS_Store").touch()
    exported()
    assert "80 photos are out of reach" in exported.said


def test_a_library_that_is_away_as_a_whole_keeps_its_tags(study, command):
    command("export", "--out", "before.csv")
    Path("photos").rename("elsewhere")
    Path("photos").symlink_to("nowhere")
    assert "160 photos are out of reach" in command("export", "--out", "after.csv")
    assert Path("after.csv").read_text() == Path("before.csv").read_text()


def test_no_sidecar_goes_into_an_empty_mount_point(study, command):
    unmount_the_drive()
    command("export", "--format", "xmp", "--out", "photos", "--threshold", "tower=-99")
    assert (len(list(Path("photos").glob("*.xmp"))), list(Path("drive").iterdir())) == (80, [])


def test_the_labels_of_photos_that_are_gone_are_still_exported(study, exported):
    before = exported(*LABELS)
    Path("photos/far").unlink()
    for _ in range(2):
        assert len(exported(*LABELS)) == len(before)
        assert "40 labelled photos are out of reach or gone" in exported.said
        said = study.attempt("features").stdout
    assert "are gone" not in said


def test_web_images_on_a_drive_that_is_away_stop_the_run(study):
    Path("web/sun").rename("away")
    Path("web/sun").symlink_to("nowhere")
    assert "web/sun: cannot be listed" in study.attempt().stdout


def failing_to_open(monkeypatch, name):
    real = Path.open

    def flaky(path, *mode, **options):
        if path.name == name:
            raise OSError(errno.EIO, "Input/output error")
        return real(path, *mode, **options)

    monkeypatch.setattr(Path, "open", flaky)


def test_a_photo_that_once_could_not_be_read_is_tried_again(study, monkeypatch):
    Path("photos/broken.jpg").write_text("never a picture")
    Image.new("RGB", (64, 48), "red").save("photos/new.jpg")
    layout = Layout()
    make_plan(layout, read_config(Path("study.yaml"))).write()
    with monkeypatch.context() as for_a_moment:
        failing_to_open(for_a_moment, "new.jpg")
        prepare(layout, "00002", str(layout.listing("00002")))
    (prepared,) = (job for job in study.computed(study.run()) if job.startswith("prepare"))
    assert Listing.read(layout.listing(prepared.partition("/")[2])).images == ["new.jpg"]
    assert "new.jpg" in set(study.scores()["image"])
    assert study.run() == set()


def test_keywords_that_once_could_not_be_read_are_tried_again(plan, add_photo, monkeypatch):
    add_photo("a.jpg", xmp=packet_of("dog"))
    with monkeypatch.context() as for_a_moment:
        failing_to_open(for_a_moment, "a.jpg")
        assert plan(tags={"keywords": True}).notices
    assert not plan(tags={"keywords": True}).notices
