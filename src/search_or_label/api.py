"""A finished study, from Python."""

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import chdir
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.steps import new_photos
from search_or_label.steps.current import CurrentInputs
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.tagging import Tagging, best_scores, tag_collection
from search_or_label.study import layout
from search_or_label.study.config.loading import read_config
from search_or_label.study.plan import Summary
from search_or_label.study.tables import read_csv


class Study:
    """The results in the folder of a study's config. Bad input raises `StudyError`.

    Each method works in that folder while it runs, so do not call one from several threads.
    """

    def __init__(self, config: str | os.PathLike[str] = "study.yaml") -> None:
        self._config = read_config(Path(config))
        self._folder = Path(config).absolute().parent
        with chdir(self._folder):
            if not layout.RECOMMENDATIONS.exists():
                raise StudyError(f"{config}: has no results yet. Do `search-or-label run` first.")
            self._run = Summary.read()

    def recommendations(self) -> pd.DataFrame:
        """The verdict on each concept, as in recommendations.csv."""
        return read_csv(self._folder / layout.RECOMMENDATIONS)

    def scores(self) -> pd.DataFrame:
        """The score `best`, with a row for each photo and a column for each concept."""
        with chdir(self._folder):
            return pd.DataFrame({c.name: best_scores(c) for c in self._run.concepts})

    def tags(
        self, *, precision: float | None = None, thresholds: Mapping[str, float] | None = None
    ) -> pd.DataFrame:
        """The final tags as `export` writes them: `image, concept, score, source`."""
        return self._tagging(precision, thresholds).tags

    def thresholds(self, *, precision: float | None = None) -> pd.DataFrame:
        """Each concept's threshold, with the estimated precision and recall, indexed by name."""
        return self._tagging(precision, None).thresholds.set_index("concept")

    def score_photos(self, paths: Iterable[str | os.PathLike[str]]) -> pd.DataFrame:
        """Score picture files as `scores` does the collection, on the scale of `thresholds`."""
        given = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        files = [Path(path).absolute() for path in given]
        concepts, config = self._run.concepts, self._run.config
        table = pd.DataFrame(index=given, columns=[c.name for c in concepts], dtype=float)
        if files:
            with chdir(self._folder):
                new_photos.require_current_models(concepts, config.spaces)
                features, catalogue = new_photos.describe(files, config.spaces), Catalogue.read()
                for concept in concepts:
                    scores = new_photos.score(concept, catalogue, config.learner, features)
                    table[concept.name] = scores.astype(float)
        return table.rename_axis("image")

    def _tagging(self, precision: float | None, thresholds: Mapping[str, float] | None) -> Tagging:
        settings = self._config.export.overruled(precision, thresholds or {})
        with chdir(self._folder):
            tagging = tag_collection(CurrentInputs(self._config), settings)
        for warning in tagging.warnings:
            warnings.warn(warning, stacklevel=3)
        return tagging
