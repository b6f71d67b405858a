"""Whatever has happened, the page, Python, the export and a fresh run give the same tags."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from PIL import Image

import search_or_label
from search_or_label.commands.main import main
from tests.workbench.studies import Study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ACTIONS = (
    *("pages", "correction", "undo", "new_concept", "two_people_at_once", "imported"),
    *("renamed_concept", "restart", "renamed_photos", "new_photos", "machine", "audit"),
    *("edited_photo", "deleted_photo"),
)
SETTINGS = [
    {},
    {"export": {"precision": 0.7}, "answers": "weigh"},
    {"export": {"thresholds": {"sun": -2}}, "at_most_one_of": [["balloon", "tower"]]},
    {"export": {"precision": 0.5, "confidence": 0.6}},
]
HELD_BACK = 30
CARELESSNESS = 0.1


class Day:
    """A study in use. Each of `ACTIONS` is a method, and the simulated people slip now and then."""

    def __init__(self, study, exits, seed):
        self.study, self.rng = study, np.random.default_rng(seed)
        self.server = exits.enter_context(ExitStack())
        self.client = self.server.enter_context(study.serve())
        self.answered, self.number = [], 0

    def concept(self):
        return str(
            self.rng.choice([each["name"] for each in self.client.read("study")["concepts"]])
        )

    def photos(self, count):
        images = self.client.read("photos", limit=1000)["images"]
        return self.rng.choice(images, count, replace=False).tolist()

    def name(self, kind):
        self.number += 1
        return f"{kind} {self.number}"

    def pages(self, annotator="ann"):
        self.client.write("carry-on")
        for _ in range(3):
            if (task := self.client.task(annotator))["mode"] != "done":
                slips = {image for image in task["images"] if self.rng.random() < CARELESSNESS}
                self.client.answer(task, sorted(set(self.client.true_answer(task)) ^ slips))
                self.answered.append(task["id"])

    def two_people_at_once(self):
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.pages, ["ann", "bob"]))

    def correction(self):
        yes, *no = self.photos(3)
        self.client.write(
            "labels", annotator="cy", concept=self.concept(), present=[yes], absent=no
        )

    def undo(self):
        if self.answered:
            self.client.write(f"task/{self.answered.pop()}/undo")

    def imported(self, *options):
        table = pd.DataFrame({"image": self.photos(20), "concept": self.concept()})
        file = self.study.folder / f"{self.name('import')}.csv"
        table.assign(present=self.rng.integers(2, size=20)).to_csv(file, index=False)
        main(["import", str(file), "--config", str(self.study.folder / "study.yaml"), *options])

    def machine(self):
        self.imported("--machine")

    def new_concept(self):
        self.client.write("concepts", name=self.name("concept"), examples=self.photos(3))

    def renamed_concept(self):
        self.client.write("concepts", "PATCH", concept=self.concept(), name=self.name("name"))

    def renamed_photos(self):
        for image in self.photos(5):
            path = self.study.folder / "photos" / image
            path.rename(path.with_name(f"{self.name('photo')}.jpg"))

    def edited_photo(self):
        path = self.study.folder / "photos" / self.photos(1)[0]
        Image.open(path).point(lambda level: level // 2).save(path)

    def deleted_photo(self):
        (self.study.folder / "photos" / self.photos(1)[0]).unlink()

    def new_photos(self):
        for path in sorted((self.study.folder / "later").iterdir())[:10]:
            path.rename(self.study.folder / "photos" / path.name)
        self.study.catalogue_photos()

    def audit(self):
        self.client.write("audit", precision=0.5, confidence=0.6)
        self.client.work("dee", most=20)
        self.client.write("audit", "DELETE")

    def restart(self):
        self.server.close()
        self.client = self.server.enter_context(self.study.serve())

    def shown(self):
        """Return the page's tags and its figures."""
        figures, rows = pd.DataFrame(self.client.read("quality")["concepts"]), []
        for concept in figures["concept"]:
            found = self.client.read("tags", concept=concept)
            columns = (found[name] for name in ("images", "scores", "sources"))
            rows += [(image, concept, *more) for image, *more in zip(*columns, strict=True)]
        tags = pd.DataFrame(rows, columns=["image", "concept", "score", "source"])
        return tags.sort_values(["image", "concept"], ignore_index=True), figures


def assert_same(first, second):
    """Processes may add up in another order, which shows in the last digits and nowhere else."""
    numbers = first.columns.difference(["image", "concept", "source", "basis", "next_step"])
    first, second = (table.astype(dict.fromkeys(numbers, float)) for table in (first, second))
    pd.testing.assert_frame_equal(first, second, check_dtype=False, rtol=1e-3, atol=1e-3)


def assert_agrees(folder, tags, figures):
    """Python and the export, each of which reads the folder afresh."""
    config = folder / "study.yaml"
    study = search_or_label.Study(config)
    assert_same(study.quality(), figures)
    try:
        assert_same(study.tags(), tags)
    except search_or_label.StudyError as refusal:
        # Only a promise that no audit backs keeps the tags from being handed over.
        if "audit" not in str(refusal):
            raise
        return
    main(["export", "--config", str(config)])
    assert_same(pd.read_csv(folder / "exports/tags.csv"), tags)


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    study = Study.draw(tmp_path_factory.mktemp("first day"), photos=150)
    (study.folder / "later").mkdir()
    for path in sorted((study.folder / "photos").iterdir())[-HELD_BACK:]:
        path.rename(study.folder / "later" / path.name)
    study.configure(tags="tags.csv")
    study.catalogue_photos()
    return study


# Each example ends in a whole run, so there are few of them, and none is shrunk.
@settings(
    max_examples=3, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck)
)
@given(
    st.lists(st.sampled_from(ACTIONS), min_size=6, max_size=14),
    st.sampled_from(SETTINGS),
    st.integers(0, 999),
)
@example(ACTIONS, SETTINGS[1], 0)
@example(ACTIONS[::-1], SETTINGS[3], 1)
def test_every_way_to_the_tags_gives_the_same(first_day, actions, changes, seed):
    with TemporaryDirectory() as scratch, ExitStack() as exits:
        study = Study(shutil.copytree(first_day.folder, Path(scratch, "used")))
        study.configure(**changes)
        day = Day(study, exits, seed)
        for action in actions:
            getattr(day, action)()
            assert_agrees(study.folder, *day.shown())

        # Only a change of the photos needs a run, and the page says so.
        if day.client.read("run")["pending"]:
            assert not {"renamed_photos", "edited_photo", "deleted_photo"}.isdisjoint(actions)
            study.catalogue_photos()
        tags, figures = day.shown()
        made = shutil.ignore_patterns("results", "exports", ".*")
        fresh = Study(shutil.copytree(study.folder, Path(scratch, "fresh"), ignore=made))
        fresh.run()
        assert_same(pd.read_csv(fresh.folder / "results/quality.csv"), figures)
        assert_agrees(fresh.folder, tags, figures)
