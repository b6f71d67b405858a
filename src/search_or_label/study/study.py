"""A study, from Python."""

import os
import subprocess
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from search_or_label.cache import Cache, digest
from search_or_label.errors import RUN_FIRST, StudyError
from search_or_label.features.describing import Picture
from search_or_label.formats.tables import read_csv
from search_or_label.settings.loading import read_config
from search_or_label.study.counting import Counting
from search_or_label.study.exporting import export_warnings
from search_or_label.study.folder import StudyFolder
from search_or_label.study.model_export import detach_model, model_for_new_photos
from search_or_label.study.outline import rival_notices
from search_or_label.study.places import tabulate_places
from search_or_label.study.search import Scope
from search_or_label.study.selection import search_by_text, select
from search_or_label.study.suggestions import NEEDS_TEXT, survey
from search_or_label.study.tag_files import with_paths
from search_or_label.study.tag_tables import promised, tabulate_tags, tabulate_thresholds
from search_or_label.study.tagger import Pictures, Tagger
from search_or_label.terminal import cause_of_failure, run_command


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
    """A study as it is now: every call follows its files and its labels, with no run between.

    Bad input raises `StudyError`. It is safe to share between threads.
    """

    def __init__(self, config: str | os.PathLike[str] = "study.yaml") -> None:
        read_config(Path(config))
        self._folder = StudyFolder(Path(config).absolute())
        self._layout, self._cache = self._folder.layout, Cache()
        if not self._layout.catalogue.exists():
            raise StudyError(f"{config}: has no results yet. Do `search-or-label run` first.")
        _warn(rival_notices(self._layout, Path(config)))

    def recommendations(self) -> pd.DataFrame:
        """The last run's verdict on each concept, as in recommendations.csv."""
        if not self._layout.recommendations.exists():
            raise StudyError(f"The study has no verdict yet. {RUN_FIRST}")
        return read_csv(self._layout.recommendations)

    def quality(self) -> pd.DataFrame:
        """How good the tags are, and each concept's next step, as in quality.csv."""
        return self._folder.read()[0].tags.table.copy()

    def scores(self) -> pd.DataFrame:
        """The score `best`, with a row for each photo that has features and a column a concept."""
        snapshot = self._folder.snapshot()
        library, columns = snapshot.library, snapshot.model.fit()
        scores = {
            concept.name: column.best[library.described].astype(float)
            for concept, column in zip(snapshot.concepts, columns, strict=True)
        }
        return pd.DataFrame(scores, pd.Index(library.images[library.described], name="image"))

    def embeddings(self, space: str) -> pd.DataFrame:
        """Those photos' features in one of the study's `spaces`, with a column a dimension."""
        collection = self._folder.snapshot().collection
        library, names = collection.library, collection.space_names
        for found in collection.spaces:
            if found.name.lower() == space.lower():
                features = found.features[library.frames.first[library.described]]
                return pd.DataFrame(
                    features, pd.Index(library.images[library.described], name="image")
                )
        raise StudyError(f"The study has no space '{space}', but: {', '.join(names)}.")

    def suggest(self) -> pd.DataFrame:
        """The everyday subjects that the photos seem to show, and the study does not list.

        Returns `name`, an estimated `count`, a few `images` and the `path`, the commonest first.
        """
        snapshot = self._folder.snapshot()
        if not snapshot.collection.search.text_space:
            raise StudyError(NEEDS_TEXT)
        subjects = survey(snapshot.collection).new_to(snapshot).subjects
        _warn(self._folder.reading.pending if self._folder.reading else ())
        return pd.DataFrame(subjects, columns=["name", "count", "images", "path"])

    def select(self, query: str) -> list[str]:
        """The ids of the photos that match a query, such as `dog and not beach and date:2021`."""
        snapshot = self._folder.snapshot()
        images = snapshot.library.images[select(snapshot, query)].tolist()
        _warn(self._folder.reading.pending if self._folder.reading else ())
        return images

    def count(self, query: str, by: str | None = None) -> pd.DataFrame:
        """How many photos truly match a query: in all, or `by` folder, year or month.

        Returns `group, count, count_low, count_high, answers`, with 95% intervals. Without a
        sample it warns, counts the tags, and leaves the intervals empty.
        """
        snapshot, reading = self._folder.read()
        counting = Counting.of(snapshot, query)
        table, unchecked = counting.table(by), []
        if not counting.is_checked:
            unchecked = [f"{counting.finding} Do `search-or-label label {counting.options}`."]
        _warn([*unchecked, *reading.pending])
        return table

    def search(
        self,
        text: str | None = None,
        *,
        like: Picture | None = None,
        limit: int = 50,
        where: str = "",
    ) -> pd.DataFrame:
        """The photos that best match a text, or are most `like` a photo id or a picture.

        Returns `image` and `score`, best first. To search for a part of a photo, add its left, top,
        width and height to the id: `a.jpg#xywh=percent:10,20,5,5`. The query `where` limits it.
        """
        if (text is None) == (like is None):
            raise StudyError("Search either by a text, or for what is `like` a photo.")
        snapshot = self._folder.snapshot()
        scope = Scope(select(snapshot, where))
        if like is None:
            return search_by_text(snapshot, str(text), limit, scope).table
        return snapshot.collection.search.by_example(like, limit, scope).table

    def regions(self, concept: str) -> pd.DataFrame:
        """Where in each photo that has features a concept is likeliest, the best photos first.

        Returns `image, x, y, w, h, score, tagged`, and `time` if there are clips. The boxes are
        rough, and are shares of the upright photo, from its top left corner.
        """
        snapshot = self._folder.snapshot()
        tags = snapshot.tags[number := snapshot.collection.concept_named(concept)]
        photos = tags.view("all")
        photos = photos[snapshot.library.described[photos]]
        return tabulate_places(snapshot, number, photos).assign(
            score=tags.scores[photos].astype(float), tagged=tags.tagged[photos]
        )

    def tags(
        self,
        *,
        precision: float | None = None,
        thresholds: Mapping[str, float] | None = None,
        confidence: float | None = None,
        each_concept: bool = False,
        recall: float | None = None,
    ) -> pd.DataFrame:
        """The final tags as `export` writes them: `image, concept, score, source`."""
        snapshot, reading = self._folder.read()
        settings = snapshot.config.export.overruled(
            precision, thresholds or {}, confidence, each_concept=each_concept, recall=recall
        )
        tags = promised(snapshot.tags.with_settings(settings))
        _warn(export_warnings(snapshot, reading, tags, tabulate_thresholds(tags)))
        return with_paths(tabulate_tags(snapshot, tags), snapshot.concepts)

    def thresholds(self, *, precision: float | None = None) -> pd.DataFrame:
        """Each concept's threshold, with the estimated precision and recall, indexed by name."""
        snapshot, reading = self._folder.read()
        tags = promised(
            snapshot.tags.with_settings(snapshot.config.export.overruled(precision, {}))
        )
        table = tabulate_thresholds(tags)
        _warn(export_warnings(snapshot, reading, tags, table))
        return table.set_index("concept")

    def tagger(
        self, *, precision: float | None = None, thresholds: Mapping[str, float] | None = None
    ) -> Tagger:
        """The model and its thresholds for new photos, as `export --format model` has them."""
        snapshot, reading = self._folder.read()
        settings = snapshot.config.export.overruled(precision, thresholds or {})
        model, tags, table = model_for_new_photos(snapshot, settings)
        _warn(export_warnings(snapshot, reading, tags, table))
        return Tagger(model, snapshot.config.device)

    def score_photos(self, paths: Pictures) -> pd.DataFrame:
        """Score files, PIL images or RGB arrays as `scores` does the collection, on its scale."""
        snapshot = self._folder.snapshot()
        names = [concept.name for concept in snapshot.concepts]
        device = snapshot.config.device
        columns = snapshot.model.fit(snapshot.tags.awake)
        inputs = digest([names, [column.digest for column in columns], device])
        # Loading a pretrained model takes seconds, so the tagger is kept until the model changes.
        tagger = self._cache.get("tagger", inputs, lambda: Tagger(detach_model(snapshot), device))
        return tagger.scores(paths)


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)
