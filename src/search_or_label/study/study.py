"""A study, from Python."""

import os
import subprocess
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.features.describing import Picture
from search_or_label.features.search import Search
from search_or_label.files import stamp_of
from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.project.assessment import Assessment
from search_or_label.project.catalogue import Catalogue
from search_or_label.project.results import RUN_FIRST, read_best
from search_or_label.project.scored import Today
from search_or_label.project.tagging import tag_collection
from search_or_label.project.take_away import models_to_take_away, read_study_models
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import ExportSettings
from search_or_label.study.inputs import Inputs
from search_or_label.study.tagger import Pictures, Tagger
from search_or_label.terminal import cause_of_failure, run_command
from search_or_label.workflow.plan import Summary, rival_notices


def run(config: str | os.PathLike[str] = "study.yaml", *, cores: int | None = None) -> "Study":
    """Bring a study's results up to date, as `search-or-label run` does, and return it.

    The run's progress goes to standard error. By default it uses every core.
    """
    read_config(Path(config))
    command = [*run_command(Path(config)), "--cores", str(cores or "all")]
    said = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        for line in process.stderr or ():
            said.append(line)
            print(line, end="", file=sys.stderr)
    if process.returncode:
        raise StudyError(cause_of_failure(said))
    return Study(config)


class Study:
    """The results in the folder of a study's config. Bad input raises `StudyError`."""

    def __init__(self, config: str | os.PathLike[str] = "study.yaml") -> None:
        self._config = read_config(Path(config))
        self._layout = Layout(Path(config).absolute().parent)
        if not self._layout.catalogue.exists():
            raise StudyError(f"{config}: has no results yet. Do `search-or-label run` first.")
        self._scorer: tuple[list[object], Tagger] | None = None
        self._search: tuple[str, Search] | None = None
        _warn(rival_notices(self._layout, Path(config)))

    def recommendations(self) -> pd.DataFrame:
        """The verdict on each concept, as in recommendations.csv."""
        if not self._layout.recommendations.exists():
            raise StudyError(f"The study has no verdict yet. {RUN_FIRST}")
        return read_csv(self._layout.recommendations)

    def quality(self) -> pd.DataFrame:
        """How good the tags are, and each concept's next step: quality.csv, by today's labels."""
        inputs, settings = self._request(None, None)
        return Assessment(Today(inputs).scored, settings).table

    def scores(self) -> pd.DataFrame:
        """The score `best`, with a row for each photo of the last run and a column a concept."""
        concepts = Summary.read(self._layout).concepts
        return pd.DataFrame({each.name: read_best(self._layout, each) for each in concepts})

    def embeddings(self, space: str) -> pd.DataFrame:
        """The features in one of the study's `spaces`, with a row a photo of the last run."""
        names = Summary.read(self._layout).space_names
        if not (found := [name for name in names if name.lower() == space.lower()]):
            raise StudyError(f"The study has no space '{space}', but: {', '.join(names)}.")
        catalogue = Catalogue.read(self._layout)
        features = catalogue.features(found[0])[np.arange(len(catalogue))]
        return pd.DataFrame(features, pd.Index(catalogue.images, name="image"))

    def search(
        self, text: str | None = None, *, like: Picture | None = None, limit: int = 50
    ) -> pd.DataFrame:
        """The photos that best match a text, or are most `like` a photo id or a picture.

        Returns `image` and `score`, best first.
        """
        if (text is None) == (like is None):
            raise StudyError("Search either by a text, or for what is `like` a photo.")
        layout, stamp = self._layout, stamp_of(self._layout.catalogue)
        if self._search is None or self._search[0] != stamp:
            self._search = stamp, Search(Catalogue.read(layout), Summary.read(layout).space_names)
        search = self._search[1]
        return search.by_text(str(text), limit) if like is None else search.by_example(like, limit)

    def tags(
        self,
        *,
        precision: float | None = None,
        thresholds: Mapping[str, float] | None = None,
        confidence: float | None = None,
        each_concept: bool = False,
    ) -> pd.DataFrame:
        """The final tags as `export` writes them: `image, concept, score, source`."""
        settings = self._config.export.overruled(
            precision, thresholds or {}, confidence, each_concept=each_concept
        )
        tagging = tag_collection(Inputs(self._layout, self._config), settings)
        _warn(tagging.warnings)
        return tagging.tags

    def thresholds(self, *, precision: float | None = None) -> pd.DataFrame:
        """Each concept's threshold, with the estimated precision and recall, indexed by name."""
        tagging = tag_collection(*self._request(precision, None))
        _warn(tagging.warnings)
        return tagging.thresholds.set_index("concept")

    def tagger(
        self, *, precision: float | None = None, thresholds: Mapping[str, float] | None = None
    ) -> Tagger:
        """The models and their thresholds for new photos, as `export --format model` has them."""
        models, tagging = models_to_take_away(*self._request(precision, thresholds))
        _warn(tagging.warnings)
        return Tagger(models)

    def score_photos(self, paths: Pictures) -> pd.DataFrame:
        """Score files, PIL images or RGB arrays as `scores` does the collection, on its scale."""
        concepts = Summary.read(self._layout).concepts
        files = [self._layout.fitted(concept.key) for concept in concepts]
        state: list[object] = [concepts, *(file.exists() and stamp_of(file) for file in files)]
        # Loading takes seconds, so the models are kept until a run replaces them.
        if self._scorer is None or self._scorer[0] != state:
            self._scorer = state, Tagger(read_study_models(self._layout, concepts))
        return self._scorer[1].scores(paths)

    def _request(
        self, precision: float | None, thresholds: Mapping[str, float] | None
    ) -> tuple[Inputs, ExportSettings]:
        settings = self._config.export.overruled(precision, thresholds or {})
        return Inputs(self._layout, self._config), settings


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)
