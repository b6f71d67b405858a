"""From answers as they were given, with the names of the time, to today's concepts and photos."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, cast

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, PRESENT, Bools
from search_or_label.cache import Cache, digest
from search_or_label.labels.answers import LABELS_FILE
from search_or_label.labels.batches import told_apart
from search_or_label.labels.labels import COLUMNS, Labels
from search_or_label.labels.settling import EXAMPLE, LISTED
from search_or_label.library.boxes import Box, split_fragment
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.frames import NO_PHOTO
from search_or_label.settings.concepts import Concept, concept_numbers, name_key
from search_or_label.settings.relations import Relations

NO_CONCEPT = -1


@dataclass(frozen=True)
class ListedLabels:
    """What the labels file says.

    Attributes:
        table: `image, concept, state`, with each concept as its key.
        covered: The photos that `labels_complete` is about.
    """

    table: pd.DataFrame
    covered: list[str] = field(default_factory=list)

    @classmethod
    def none(cls) -> Self:
        kinds = {"image": "str", "concept": "str", "state": "int8"}
        return cls(pd.DataFrame(columns=list(kinds)).astype(kinds))


class Placer:
    """Makes `Labels` of each state of the label store, for one set of photos and concepts.

    `examples` has the ids of each concept's, by its key. `strangers` is for `PhotoFinder.locate`.
    """

    def __init__(
        self,
        finder: PhotoFinder,
        concepts: Sequence[Concept],
        relations: Relations,
        listed: ListedLabels,
        examples: Mapping[str, Sequence[str]] | None = None,
        strangers: Collection[str] = (),
    ) -> None:
        self._strangers = strangers
        self._finder, self._concepts, self._relations = finder, concepts, relations
        self._listed, self._examples, self._cache = listed, examples or {}, Cache()
        self._numbers = concept_numbers(concepts)

    @cached_property
    def digest(self) -> str:
        """Of how it numbers the concepts."""
        return digest(sorted(self._numbers.items()))

    def concept_number(self, name: str) -> int:
        """Find a concept by any spelling of its name, or of a former one. Else `NO_CONCEPT`."""
        return self._numbers.get(name_key(name), NO_CONCEPT)

    def place(self, answers: pd.DataFrame) -> pd.DataFrame:
        """Add the numbers `concept` and `photo` to a record's answers, or -1 for what is gone."""
        spellings, names = pd.factorize(answers["name"])
        concepts = np.array(list(map(self.concept_number, names)), dtype=int)[spellings]
        pairs = answers[["image", "pixels"]]
        photos = pairs.groupby(["image", "pixels"], sort=False).ngroup().to_numpy()
        distinct = pairs.drop_duplicates()
        judged = list(zip(distinct["image"].tolist(), distinct["pixels"].tolist(), strict=True))
        places = self._finder.locate(judged, self._strangers)
        return answers.assign(concept=concepts, photo=places[photos])

    def labels(self, placed: pd.DataFrame) -> Labels:
        """From what `place` has given, the labels file and the examples."""
        table = _without_retold(placed[placed["photo"] != NO_PHOTO])
        denials = [*_untyped(table), *_unchosen(table, self._relations)]
        if denials:
            table = pd.concat([table, *denials]).sort_values(
                "answer", kind="stable", ignore_index=True
            )
        table = told_apart(table, self._relations)
        table = table.loc[table["concept"] != NO_CONCEPT, COLUMNS]
        if len(self._listed_rows):
            table = pd.concat([self._listed_rows, table], ignore_index=True)
        return Labels(
            table, self._finder, len(self._concepts), self._relations, self._complete, self._cache
        )

    @cached_property
    def covered(self) -> Bools:
        """The photos that `labels_complete` is about, and their copies."""
        return self._finder.with_copies(self._finder.mask(self._listed.covered))

    @cached_property
    def _complete(self) -> dict[int, Bools]:
        """That claim is about the concepts which the file mentions."""
        if not self._listed.covered:
            return {}
        mentioned = self._listed.table["concept"].unique()
        return {self._by_key[key]: self.covered for key in mentioned}

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {concept.key: number for number, concept in enumerate(self._concepts)}

    @cached_property
    def _listed_rows(self) -> pd.DataFrame:
        parts = [
            (key, *split_fragment(name)) for key, names in self._examples.items() for name in names
        ]
        examples = pd.DataFrame(
            [
                {"image": image, "concept": key, **(box._asdict() if box else {})}
                for key, image, box in parts
            ],
            columns=["image", "concept", *Box._fields],
        ).astype({"image": "str", "concept": "str"} | dict.fromkeys(Box._fields, "float64"))
        listed = pd.concat(
            [
                self._listed.table.assign(purpose=LISTED),
                examples.assign(state=np.int8(PRESENT), purpose=EXAMPLE),
            ]
        )
        if listed.empty:
            return listed
        rows = listed.assign(
            concept=listed["concept"].map(self._by_key),
            photo=listed["image"].map(self._finder.places),
            annotator=LABELS_FILE,
            probability=np.nan,
        )
        return rows.dropna(subset="photo").astype({"photo": int})[COLUMNS]


def _without_retold(table: pd.DataFrame) -> pd.DataFrame:
    """An import that is repeated with `--machine` takes back what it had said as a person."""
    by_machine = table["purpose"] == "machine"
    if not by_machine.any():
        return table
    cells = [table[column] for column in ("concept", "photo", "annotator")]
    retold_at = table["answer"].where(by_machine, 0).groupby(cells).transform("max")
    return table[(table["purpose"] != "import") | (table["answer"] > retold_at)]


def _untyped(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Whoever types a keyword of their own has denied it where they tag without it."""
    typed = table[table["is_new_keyword"] & (table["concept"] != NO_CONCEPT)]
    for concept, rows in typed.groupby("concept"):
        tagged = table[(table["mode"] == "tag") & table["annotator"].isin(rows["annotator"])]
        yield _denials(tagged.drop_duplicates("answer"), table, cast(int, concept))


def _unchosen(table: pd.DataFrame, relations: Relations) -> Iterator[pd.DataFrame]:
    """Where imports choose from a `one_of` set, by listing positives only, they deny the rest."""
    for concepts in relations.one_of:
        imported = table[(table["purpose"] == "import") & table["concept"].isin(concepts)]
        with_negatives = imported["answer"][imported["state"] == ABSENT]
        choices = imported[
            (imported["state"] == PRESENT) & ~imported["answer"].isin(with_negatives)
        ]
        if choices["concept"].nunique() > 1:
            for concept in concepts:
                yield _denials(choices.drop_duplicates(["answer", "photo"]), table, concept)


def _denials(looks: pd.DataFrame, table: pd.DataFrame, concept: int) -> pd.DataFrame:
    """A no for each of these looks at a photo that says nothing of the concept."""
    look = ["answer", "photo"]
    said = pd.MultiIndex.from_frame(table.loc[table["concept"] == concept, look])
    silent = looks[~pd.MultiIndex.from_frame(looks[look]).isin(said)]
    return silent.assign(
        concept=concept, state=np.int8(ABSENT), **dict.fromkeys(Box._fields, np.nan)
    )
