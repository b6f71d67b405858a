"""Turning regions and tiles on in a study that has features, and what follows from them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from pycocotools.coco import COCO

import search_or_label
from search_or_label.errors import StudyError
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept
from search_or_label.settings.editing import set_tiles
from search_or_label.settings.inputs import Space
from search_or_label.settings.loading import load_config, read_config
from search_or_label.workflow.plan import make_plan
from search_or_label.workflow.spaces import plan_tiling
from tests import small_things
from tests.small_things import HEIGHT, SPACE, WIDTH, touch
from tests.workflow.studies import Study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def embedding_jobs(jobs):
    """Each as its rule and its shard."""
    return {re.sub("/.*/", "/", job) for job in jobs if job.startswith("embed_")}


@pytest.fixture(scope="module")
def tiled(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("tiled"))
    study.balls = small_things.draw_study(study.folder)
    study.advice = study.attempt().stdout
    study.configure(spaces=[SPACE | {"tiles": 4}])
    study.jobs = study.run()
    return study


def opened(study):
    return search_or_label.Study(study / "study.yaml")


def test_tiles_are_suggested_with_their_time_and_leave_the_features_alone(tiled):
    assert "ball may be too small" in tiled.advice
    assert "give the space 'tiny' `tiles: 4`" in tiled.advice
    assert embedding_jobs(tiled.jobs) == {"embed_tiles/00000"}
    assert "too small" not in "".join(read_json(tiled / "results/overview.json")["notices"])


def test_three_boxes_find_the_other_balls_and_show_where_they_are(tiled):
    found = opened(tiled).regions("Ball").set_index("image")
    assert set(found.index[: len(tiled.balls)]) == set(tiled.balls)
    assert all(touch(found.loc[image], box) for image, box in tiled.balls.items())
    assert found.loc["00.jpg", "x"] == pytest.approx(tiled.balls["00.jpg"].x, abs=1e-4)


def test_a_search_for_a_part_goes_by_that_part(tiled):
    def balls_found(like):
        images = opened(tiled).search(like=like, limit=len(tiled.balls))["image"]
        return len(set(images) & set(tiled.balls)) / len(images)

    assert balls_found("09.jpg" + tiled.balls["09.jpg"].fragment) > 0.85
    with pytest.raises(StudyError, match="all within the photo"):
        balls_found("09.jpg#xywh=percent:98,98,3,5")


def test_the_model_file_cuts_the_same_tiles(tiled, command, tmp_path):
    command(
        "export", "--config", tiled / "study.yaml", "--format", "model", "--out", tmp_path / "m.zip"
    )
    images = ["10.jpg", "12.jpg", "13.jpg"]
    scores = search_or_label.Tagger.load(tmp_path / "m.zip").scores(
        [tiled / "photos" / i for i in images]
    )
    np.testing.assert_allclose(scores["ball"], opened(tiled).scores()["ball"][images], atol=0.01)


def test_pycocotools_reads_each_tag_with_its_box(tiled, command, tmp_path):
    export = [
        "export",
        "--config",
        tiled / "study.yaml",
        "--format",
        "coco",
        "--out",
        out := tmp_path / "a.json",
    ]
    assert "The boxes are rough" in command(*export)
    coco, tags = COCO(str(out)), opened(tiled).tags()
    assert len(coco.imgs) == small_things.PHOTOS
    annotations = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds("ball")))
    boxes = {coco.imgs[own["image_id"]]["file_name"]: own["bbox"] for own in annotations}
    assert list(boxes) == tags["image"].tolist()
    for image in boxes.keys() & tiled.balls.keys():
        shares = np.divide(boxes[image], [WIDTH, HEIGHT] * 2)
        assert touch(dict(zip("xywh", shares, strict=True)), tiled.balls[image])

    with pytest.raises(SystemExit, match="not labels"):
        command("import", "--config", tiled / "study.yaml", out)
    out.write_text(theirs := json.dumps({"info": {}, "annotations": []}))
    with pytest.raises(SystemExit, match="did not write it"):
        command(*export)
    assert out.read_text() == theirs


def test_renamed_and_added_photos_get_what_a_fresh_run_gives(tiled, tmp_path):
    study = tiled.copy(tmp_path / "study")
    (study / "photos/20.jpg").rename(study / "photos/renamed.jpg")
    small_things.draw_photo(study / "photos/new.jpg", 99, has_ball=True)
    logs = [
        study / f"results/logs/{job}.log" for job in study.run() if job.startswith("embed_tiles")
    ]
    assert sorted("Copied from" in log.read_text() for log in logs) == [False, True]
    fresh = Study(tmp_path / "fresh")
    fresh.folder.mkdir()
    for name in ("photos", "model"):
        (fresh / name).symlink_to(study / name)
    (fresh / "study.yaml").write_text((study / "study.yaml").read_text())
    fresh.run()
    pd.testing.assert_frame_equal(opened(study).scores(), opened(fresh).scores(), atol=1e-3)


def test_the_old_tiles_serve_until_all_the_new_ones_are_made(tiled, tmp_path):
    study = tiled.copy(tmp_path / "study")
    study.configure(spaces=[SPACE | {"tiles": 3}])
    make_plan(Layout(study.folder), read_config(study / "study.yaml")).write()
    pd.testing.assert_frame_equal(opened(study).scores(), opened(tiled).scores(), atol=1e-4)
    with pytest.warns(UserWarning, match="do not follow the latest `spaces`"):
        opened(study).tags()


def test_features_from_before_regions_stay_until_they_are_asked_for(tmp_path):
    study = Study(tmp_path)
    small_things.draw_study(tmp_path, regions=False)
    study.run("features")
    study.configure(spaces=[SPACE])
    first, second = (study.attempt("features").stdout for _ in range(2))
    assert "`regions: true`" in first
    assert "regions" not in second
    assert "embed_photos" not in first
    with pytest.raises(StudyError, match="have no regions"):
        opened(study).search(like="00.jpg#xywh=percent:1,1,5,5")
    assert opened(study).scores()["ball"].nunique() > 1, "boxed examples must teach here too"
    study.configure(spaces=[SPACE | {"regions": True}])
    assert embedding_jobs(study.run("features")) == {"embed_photos/00000"}
    assert opened(study).regions("ball")["w"].max() < 1
    study.configure(spaces=[SPACE])
    assert not embedding_jobs(study.run("features"))


def test_a_closer_look_keeps_its_names_once_there_are_tiles(folder):
    layout = Layout()

    def tiling(names, **settings):
        space = Space.model_validate({"name": "siglip", "tiles": 4} | settings)
        return plan_tiling(layout, space, {"version": 1}, [Concept(name=name) for name in names])

    begun = tiling(["stop_sign"])
    write_json(layout.tiling("siglip", begun.key), begun.model_dump(mode="json"))
    assert tiling(["stop sign", "dog"]).closer_look == ("dog", "stop sign")
    write_json(layout.tiles("siglip", begun.key, "00000"), None)
    assert tiling(["stop sign", "dog"]) == begun
    assert tiling(["dog"], tiles=5).closer_look == ("dog",)
    assert tiling(["dog"], closer_look="cat, bird").closer_look == ("bird", "cat")
    assert tiling(["dog"], closer_look=[]).key != begun.key


@pytest.mark.parametrize(
    "spaces",
    [
        "spaces: [color, SigLIP]",
        "spaces: color, siglip",
        "spaces:\n  - color  # mine\n  - name: siglip\n    size: 160",
    ],
)
def test_tiles_are_set_however_the_spaces_were_written(tmp_path, spaces):
    (file := tmp_path / "study.yaml").write_text(f"# Mine\nphotos: photos\n{spaces}\nseed: 3\n")
    color, siglip = read_config(file).spaces
    set_tiles(file, "siglip", 4)
    assert read_config(file).spaces == (color, siglip.model_copy(update={"tiles": 4}))
    assert file.read_text().count("#") == 1 + spaces.count("#")


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ("{name: color, tiles: 4}", "for pretrained models"),
        ("{name: siglip, tiles: 40}", "tiles"),
        ("{name: siglip, tiles: true}", "tiles"),
        ("{name: dinov2, tiles: 4, closer_look: deer}", "for the space siglip"),
    ],
)
def test_tiles_that_cannot_be_are_refused(space, cause):
    with pytest.raises(StudyError, match=cause):
        load_config({"photos": "photos", "spaces": [yaml.safe_load(space)]})
