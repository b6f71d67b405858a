"""The panel's collections, each as a study with `init`'s settings and with its labels hidden."""

import pickle
import shutil
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from benchmarks.annotator import answer_pages, forget_labels
from benchmarks.coco_study import SIGLIP, WORK, data_folder
from search_or_label import Study, run
from search_or_label.labels.timing import SECONDS_PER_HOUR
from search_or_label.layout import Layout
from search_or_label.models.fitted import FITTED, Fitted
from search_or_label.study.folder import StudyFolder
from tests.workbench import studies

FIELDS = ["grocery", "coco", "fashion", "gtsdb", "monuments", "steel"]
"""The slowest first."""
TILED = "gtsdb-tiles"
"""The same photos with `tiles: 4`. No constant is fitted on it."""
MOST_PHOTOS = 2000
SECONDS_A_CONCEPT = 20

ABSENT = """penguin, volcano, saxophone, igloo, microscope, jellyfish, submarine, gorilla,
chess board, hot air balloon, coral reef, x-ray, accordion, space shuttle, waterfall, dinosaur,
sewing machine, aurora, kangaroo, lighthouse""".replace("\n", " ").split(", ")
MEANINGLESS = ["type 7", "zorblax", "class B", "my thing", "category 3", "xq-12", "concept one"]
MEANINGLESS += ["Frau Meier", "keep", "group A"]
ON_EVERY_PHOTO = {
    "coco": [],
    "monuments": ["monument", "building", "architecture", "landmark"],
    "grocery": ["food", "groceries", "supermarket"],
    "fashion": ["person", "clothing", "fashion", "outfit"],
    "steel": ["steel", "metal surface", "texture", "grey"],
    "gtsdb": ["road", "street", "outdoors", "traffic"],
}
HELD_OUT = Path(__file__).with_name("held_out.json")
"""For each field, the constants that `fit_constants` finds without it."""


def use_constants(constants):
    """Have the product go by these in this process, in place of those that it is shipped with."""
    for name, section in Fitted.model_validate(constants):
        setattr(FITTED, name, section)


@dataclass
class Served(studies.Study):
    """A folder to serve, with the pairs of a photo and a concept that are true."""

    truth: set = frozenset()


@dataclass
class Field:
    """A study's folder, and whether each of its photos (a row) shows each concept (a column)."""

    name: str
    folder: Path
    truth: pd.DataFrame
    spaces: list

    @classmethod
    def open(cls, name, photos=MOST_PHOTOS, work=WORK):
        """The first time, this embeds the photos."""
        folder, spaces = work / f"panel-{name}", SIGLIP
        if name == TILED:
            name, spaces = "gtsdb", [SIGLIP[0] | {"tiles": 4}]
        data = data_folder("coco" if name == "coco" else f"fields/{name}")
        files = [data / "labels.csv", *data.glob("labels_without_web.csv")]
        labels = pd.concat(map(pd.read_csv, files))
        images = sorted(path.name for path in (data / "photos").iterdir())[:photos]
        truth = pd.crosstab(labels["image"], labels["concept"]).reindex(images).gt(0)
        field = cls(name, folder, truth.loc[:, truth.any()], spaces)
        if not Layout(field.folder).finished.exists():
            (field.folder / "photos").mkdir(parents=True, exist_ok=True)
            for image in set(images) - {path.name for path in (field.folder / "photos").iterdir()}:
                (field.folder / "photos" / image).symlink_to(data / "photos" / image)
            field.begin()
            field.run()
        return field

    def part(self, images, name):
        """A study of some of the photos, which are not embedded again."""
        folder = self.folder.with_name(f"{self.folder.name}-{name}")
        part = replace(self, folder=folder, truth=self.truth[self.truth.index.isin(images)])
        shutil.rmtree(part.folder, ignore_errors=True)
        shutil.copytree(self.folder, part.folder, symlinks=True)
        for image in self.truth.index.difference(images):
            (part.folder / "photos" / image).unlink()
        return part

    def begin(self, concepts=None, **settings):
        """Start afresh with these concepts, or with the field's own."""
        forget_labels(self.folder)
        self._forget_models()
        concepts = list(self.truth if concepts is None else concepts)
        hours = SECONDS_A_CONCEPT * len(concepts) / SECONDS_PER_HOUR
        given = {
            "photos": "photos",
            "concepts": concepts,
            "spaces": self.spaces,
            "budget_hours": hours,
        }
        (self.folder / "study.yaml").write_text(yaml.safe_dump(given | settings))

    def run(self):
        run(self.folder / "study.yaml")
        self._forget_models()

    def _forget_models(self):
        """They may have been trained with other constants."""
        for name in ("models", "rivals"):
            shutil.rmtree(Layout(self.folder).cache / name, ignore_errors=True)

    @contextmanager
    def serve(self, truth=None):
        """Yield a client that knows the truth, or another table of it."""
        cells = (self.truth if truth is None else truth).stack()
        with Served(self.folder, set(cells.index[cells])).serve() as client:
            client.boxes = self.boxes
            yield client

    @cached_property
    def boxes(self):
        """For each true pair of a photo and a concept, (things, 4). Only gtsdb has any."""
        if self.name != "gtsdb":
            return {}
        table = pd.read_csv(data_folder("fields/gtsdb") / "boxes.csv")
        return {
            pair: rows[list("xywh")].to_numpy()
            for pair, rows in table.groupby(["image", "concept"])
        }

    @property
    def study(self):
        return Study(self.folder / "study.yaml")

    @cached_property
    def vectors(self):
        self.begin()
        return self.study.embeddings("siglip").loc[self.truth.index]

    def outcome(self):
        """Return whether each photo has each concept's tag now, and the quality that is stated."""
        study = self.study
        with warnings.catch_warnings(action="ignore"):
            tags, quality = study.tags(), study.quality().set_index("concept")
        tagged = pd.crosstab(tags["image"], tags["concept"])
        return tagged.reindex(index=self.truth.index, columns=quality.index).gt(0), quality

    def some_concepts(self, count, fewest_positives=1):
        """The same ones every time."""
        eligible = self.truth.columns[self.truth.sum() >= fewest_positives]
        return np.random.default_rng(0).permutation(eligible)[:count].tolist()


class Rankings(NamedTuple):
    """What the product makes of a field. Each array is (concepts, photos)."""

    truth: np.ndarray
    scores: np.ndarray
    chances: np.ndarray
    expectations: list
    tagged: np.ndarray
    states: np.ndarray


def rankings(name, *, labelled=False):
    """From the names alone, or after the panel's 20 seconds a concept. They are kept in a file."""
    path = WORK / f"rankings-{name}-{'labelled' if labelled else 'names'}.pickle"
    if not path.exists():
        field = Field.open(name)
        field.begin()
        if labelled:
            with field.serve() as client:
                answer_pages(client)
        snapshot = StudyFolder(field.folder / "study.yaml").snapshot()
        tags = list(snapshot.tags)
        found = Rankings(
            field.truth.loc[snapshot.library.images, [own.name for own in snapshot.concepts]]
            .to_numpy()
            .T,
            np.array([own.scores for own in tags]),
            np.array([own.belief.chance for own in tags]),
            list(map(snapshot.tags.expectation, range(len(tags)))),
            np.array([own.tagged for own in tags]),
            np.array([own.labels.states for own in tags]),
        )
        path.write_bytes(pickle.dumps(tuple(found)))
    return Rankings(*pickle.loads(path.read_bytes()))


def f1(tagged, truth):
    """Of each column of a table, or of one array."""
    return 2 * (tagged & truth).sum() / np.maximum(tagged.sum() + truth.sum(), 1)


def in_each_field(work, names):
    """Return `work(field)` by name. Fields run side by side, each in a new process on one core."""
    names = sorted(names, key=[TILED, *FIELDS].index)
    opened = list(map(Field.open, names))
    with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
        results = pool.map(partial(_on_one_core, work), opened)
        return dict(zip(names, results, strict=True))


def _on_one_core(work, field):
    with threadpool_limits(1), redirect_stdout(sys.stderr):
        return work(field)
