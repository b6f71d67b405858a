"""How many of a study's photos match a query, in all and by group."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from search_or_label.arrays import Bools, Ints, Keys
from search_or_label.cache import digest
from search_or_label.errors import BadRequestError
from search_or_label.labels.placing import NO_CONCEPT
from search_or_label.labels.records import StageRecord
from search_or_label.library.frames import NO_PHOTO
from search_or_label.library.queries import quoted
from search_or_label.quality.counts import Count, Tally, is_independent
from search_or_label.quality.samples import (
    Sample,
    address_keys,
    parts_of_split_folders,
    picture_keys,
    places_today,
)
from search_or_label.study.selection import fields_of, select, truth_table
from search_or_label.study.snapshot import Snapshot
from search_or_label.terminal import counted, exact_percent, roughly

Grouping = Literal["folder", "year", "month"]

COLUMNS = ["group", "count", "count_low", "count_high", "answers"]
USUAL_WIDTH = 0.1
"""A count is asked for until its interval lies within this share of it."""

_ALL, _TOP_FOLDER, _UNDATED = "all", ".", "no date"
_LOST_SAMPLE = (
    "The earlier sample no longer holds: photos were deleted or sorted by what it found, or later "
    "answers contradict it. Its answers are kept."
)


@dataclass(frozen=True)
class Counting:
    """One query's count at one moment. `concepts` are those that the query names.

    `has_lost_a_sample` if one was drawn for them, and no longer holds.
    """

    snapshot: Snapshot
    query: str
    concepts: Sequence[int]
    tally: Tally
    has_lost_a_sample: bool

    @classmethod
    def of(cls, snapshot: Snapshot, query: str) -> Self:
        """A mistake in the query raises `BadRequestError`."""
        concepts, truth = truth_table(snapshot, query)
        tags, library = snapshot.tags, snapshot.library
        chances = [tags.without_promise(concept).belief.chance for concept in concepts]
        records = [own for own in snapshot.record.stages if _numbers(snapshot, own)[1] == concepts]

        def tally() -> Tally:
            of_one_library = groupby(records, key=lambda record: record.pictures)
            stages = [stage for _, own in of_one_library for stage in _placed(snapshot, list(own))]
            known = list(map(tags.known, concepts))
            return Tally(truth, known, chances, library.described, stages).unrefuted()

        said = [snapshot.labels[concept].digest for concept in concepts]
        inputs = digest([truth, said, chances, [own.identity for own in records], library.digest])
        found = snapshot.collection.cache.get("tally", inputs, tally)
        return cls(snapshot, query, concepts, found, bool(records and not found.stages))

    @property
    def total(self) -> Count:
        return self.tally.total

    @property
    def is_checked(self) -> bool:
        """Whether it rests on a sample, or needs none."""
        return self.total.answers > 0 or self.total.low == self.total.high

    def table(self, by: str | None = None) -> pd.DataFrame:
        """A row for each group. Until it `is_checked`, it has the tags' counts, and no ends."""
        if by is None:
            rows = [(_ALL, *(self.total if self.is_checked else self._by_the_tags(slice(None))))]
        else:
            count = self.tally.count if self.is_checked else self._by_the_tags
            rows = [(name, *count(photos)) for name, photos in self._groups(by)]
        ends = "int64" if self.is_checked else "float"
        types = dict(zip(COLUMNS, ["str", "int64", ends, ends, "int64"], strict=True))
        return pd.DataFrame(rows, columns=COLUMNS).astype(types)

    def needed(self, within: float) -> tuple[int, float] | None:
        """The further answers and seconds that should bring it within that share, if it is near."""
        if self.total.is_within(within):
            return 0, 0.0
        photos = self.tally.narrowing(self.snapshot.tags.timings).needed(within)
        return photos and (photos[0] * len(self.concepts), photos[1])

    @cached_property
    def finding(self) -> str:
        """The total in words."""
        value, low, high, answers = self.total
        if not self.is_checked:
            tags = counted(int(self._tagged.sum()), "photo")
            text = f"Not checked: the tags have {tags}, and the true number may be far from that."
            return f"{text} {_LOST_SAMPLE}" if self.has_lost_a_sample else text
        if low == high:
            doubt = f", with 95% confidence, by a random sample of {answers:,}"
            return f"Exactly {counted(value, 'photo')}{'' if self.tally.is_certain else doubt}."
        text = (
            f"About {counted(value, 'photo')}. With 95% confidence there are {low:,} to {high:,}, "
            f"by a random sample of {answers:,}."
        )
        if newer := len(self.tally.newer):
            text += f" That allows for {counted(newer, 'photo')} which the sample does not cover."
        return text

    def outlook(self, within: float) -> str:
        """What a narrower interval would take, unless it is narrow enough."""
        if self.total.is_within(within):
            return ""
        advice = ""
        if unsure := self.tally.unsure:
            advice = (
                f" The sample has {counted(unsure, 'unsure answer')}, and each widens the interval "
                "for many photos. Review shows them first: to settle them may be far quicker."
            )
        return self._further_answers(within) + advice

    def _further_answers(self, within: float) -> str:
        if not self.tally.is_open.any():
            return "Every photo that can be shown has an answer, but some are unsure."
        wanted = f"A count within {exact_percent(within)}"
        if (needed := self.needed(within)) is None:
            if (unread := self.tally.unread) > 2 * within * self.total.value:
                return f"{wanted} needs a run first, to read {counted(unread, 'photo')}."
            return f"{wanted} would take most of the photos, or hours."
        text = (
            f"{wanted} should take about {needed[0]:,} "
            f"{'more ' if self.is_checked else ''}answers, or {roughly(needed[1])}."
        )
        is_guess = any(self.snapshot.tags.without_promise(own).is_guess for own in self.concepts)
        if is_guess and 2 * needed[0] < self.tally.is_open.sum() * len(self.concepts):
            text += " It can be several times that, until two pages have checked the model."
        return text

    @property
    def options(self) -> str:
        """Those with which `label` asks for its sample."""
        name, wanted = self.snapshot.concepts[self.concepts[0]].name, self.query
        if wanted == quoted(name) and not name.startswith("-"):
            wanted = name
        elif self._reads_as_another_name:
            wanted = f"({wanted})"
        return f"--goal count --concept {as_argument(wanted)}"

    @property
    def _reads_as_another_name(self) -> bool:
        """As `sun and moon` does, where that is a concept too."""
        read = as_query(self.snapshot, self.query)
        return read != self.query and truth_table(self.snapshot, read)[0] != self.concepts

    @cached_property
    def _tagged(self) -> Bools:
        return select(self.snapshot, self.query)

    def _by_the_tags(self, photos: Ints | slice) -> tuple[int, None, None, int]:
        return int(self._tagged[photos].sum()), None, None, 0

    def _groups(self, by: str) -> Iterator[tuple[str, Ints]]:
        """Only those in which the query's fields leave any photo."""
        photos = np.flatnonzero(self.tally.truth.any(axis=0))
        names = _group_names(self.snapshot, by).iloc[photos]
        for name, rows in sorted(names.groupby(names.to_numpy()).indices.items()):
            yield str(name), photos[rows]


def counted_so_far(snapshot: Snapshot) -> list[str]:
    """A query for each concept that has a sample of its own."""
    sampled = (_numbers(snapshot, record)[1] for record in snapshot.record.stages)
    alone = {concepts[0] for concepts in sampled if len(concepts) == 1 and concepts[0] >= 0}
    return [quoted(snapshot.concepts[concept].name) for concept in sorted(alone)]


def as_query(snapshot: Snapshot, wanted: str) -> str:
    """What `--concept` means: the concept of that name if there is one, or else a query."""
    is_a_name = snapshot.collection.placer.concept_number(wanted) != NO_CONCEPT
    return quoted(wanted) if is_a_name else wanted


def as_argument(query: str) -> str:
    """For a command line, on which a leading dash would make it an option."""
    return shlex.quote(f"({query})" if query.startswith("-") else query)


def stage_record(counting: Counting, sample: Sample) -> StageRecord:
    snapshot = counting.snapshot
    names = [snapshot.concepts[concept].name for concept in counting.concepts]
    keys = np.column_stack([picture_keys(snapshot.library), _addresses(snapshot)])
    return StageRecord(names, keys.tobytes(), sample.to_bytes())


def _addresses(snapshot: Snapshot) -> Keys:
    library = snapshot.library
    return snapshot.collection.cache.get(
        "addresses", library.digest, partial(address_keys, library)
    )


def _group_names(snapshot: Snapshot, by: str) -> "pd.Series[str]":
    if by not in get_args(Grouping):
        raise BadRequestError(f"A count goes by folder, year or month, and not by '{by:.50}'.")
    if by == "folder":
        folders = [image.rpartition("/")[0] or _TOP_FOLDER for image in snapshot.library.images]
        return pd.Series(folders)
    seconds = fields_of(snapshot).metadata["taken"].to_numpy()
    taken = np.nan_to_num(seconds).astype("int64").astype("datetime64[s]")
    periods = taken.astype("datetime64[Y]" if by == "year" else "datetime64[M]").astype(str)
    return pd.Series(np.where(np.isnan(seconds), _UNDATED, periods), dtype="str")


def _numbers(snapshot: Snapshot, record: StageRecord) -> tuple[list[int], list[int]]:
    """Today's numbers of its concepts: in its own order, and sorted."""
    numbers = list(map(snapshot.collection.placer.concept_number, record.concepts))
    return numbers, sorted(numbers)


def _placed(snapshot: Snapshot, records: Sequence[StageRecord]) -> list[Sample]:
    """Stages of the same photos in today's numbers, or none if deletions or moves spoil them."""
    library, cache = snapshot.library, snapshot.collection.cache
    keys = np.frombuffer(records[0].pictures, "<u8").reshape(-1, 3)
    orders = [np.searchsorted(*_numbers(snapshot, record)[::-1]) for record in records]

    def place() -> list[Sample]:
        places = places_today(keys[:, 0], library)
        stages = [Sample.from_bytes(record.sample) for record in records]
        is_left, parts = places != NO_PHOTO, np.zeros((2, len(places)), dtype=bool)
        addresses = _addresses(snapshot)[places[is_left]]
        parts[:, is_left] = parts_of_split_folders(keys[is_left, 1:], addresses)
        if not all(is_independent(stages, own) for own in (~is_left, *parts) if own.any()):
            return []
        return [
            stage.moved(rows, places, (len(rows), len(library)))
            for stage, rows in zip(stages, orders, strict=True)
        ]

    inputs = digest([[record.identity for record in records], orders, library.digest])
    return cache.get(f"stages/{records[0].number}", inputs, place)
