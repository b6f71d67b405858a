"""A study whose working copies were made before colours were converted."""

import numpy as np
import pandas as pd
from PIL import Image

from search_or_label.features import colours
from search_or_label.study.folder import StudyFolder
from tests.features.test_colours import profile
from tests.workbench.studies import SETTINGS, Study
from tests.workflow.studies import Study as Workflow

WIDE = ["0003.jpg", "0050.jpg"]


def features(study):
    snapshot = study.snapshot()
    frames = np.arange(len(snapshot.library))
    return pd.DataFrame(snapshot.collection.spaces[0].features[frames], snapshot.library.images)


def test_only_the_photos_whose_pixels_change_are_done_again(folder, command, monkeypatch):
    study, workflow = (
        Study(folder),
        Workflow.draw(folder, **SETTINGS, web=None, tags=None, labels=None, labels_complete=None),
    )
    for name in WIDE:
        Image.open(f"photos/{name}").copy().save(f"photos/{name}", icc_profile=profile("P3", 1.8))
    with monkeypatch.context() as released:
        released.setattr(colours, "encoding_of", lambda _: None)
        study.catalogue_photos()
        (folder / "said.csv").write_text("image,concept,present\n0003.jpg,sun,1\n0050.jpg,sun,0\n")
        command("import", "said.csv")
    study.layout.unconverted.unlink()
    before = features(study)

    study.plan()
    during_the_run = StudyFolder(folder / "study.yaml")
    monkeypatch.setattr("search_or_label.study.folder._MOST_READ_IN_PASSING", 0)
    assert during_the_run.snapshot().library.described.all()

    (folder / "photos/0050.jpg").rename(folder / "photos/moved.jpg")
    redone = workflow.computed(workflow.run("features"))
    after = features(study).rename({"moved.jpg": "0050.jpg"}).loc[before.index]
    assert sorted(before.index[(after != before).any(axis=1)]) == WIDE
    listings = [study.layout.listing(job.rpartition("/")[2]) for job in redone]
    assert {image for path in listings for image in pd.read_json(path, typ="series")["images"]} == {
        "0003.jpg",
        "moved.jpg",
    }
    assert study.labels("sun") == {"0003.jpg": 1, "moved.jpg": 0}
    assert workflow.run("features") == set()
