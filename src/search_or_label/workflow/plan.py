"""The plan: the study's inputs, cut into small files that each change only when they must.

Snakemake reruns a job when one of its inputs changes. Jobs read plan files and never the user's
tables, so a new label for one concept does not touch the others. `planning` writes them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter

from search_or_label.files import read_json
from search_or_label.labels.records import BUDGETED, AuditRecord, TimedTask
from search_or_label.labels.timing import SECONDS_PER_HOUR, Timings
from search_or_label.layout import Layout
from search_or_label.library.scanning import PhotoFile
from search_or_label.settings.concepts import Concept
from search_or_label.settings.inputs import Space
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import Promise, StudyConfig, SyntheticCollection


@dataclass(frozen=True)
class Listing:
    """The files of one shard. For web images, the order is the search's ranking."""

    images: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """Empty for a collection that is known only by its features."""
    stamps: list[str] = field(default_factory=list)
    """Any text that changes when the file does."""
    hits: int | None = None
    """How many matches the search service reported, where that is a real count."""
    retries: int = 0
    """Rises when a file that could not be read now can, so that the shard is decoded again."""
    edited: bool = False
    """Whether its photos came from earlier shards, when their files changed."""

    def to_json(self) -> dict[str, Any]:
        """Leaves out the later fields while unset, as any change decodes the shard again."""
        return {
            k: value for k, value in vars(self).items() if value or k not in {"retries", "edited"}
        }

    @property
    def files(self) -> dict[str, PhotoFile]:
        """By id. Empty for a collection that is known only by its features."""
        return dict(zip(self.images, map(PhotoFile, self.paths, self.stamps), strict=False))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**read_json(path))


class Summary(BaseModel):
    """The outline of a planned study: all that the rules and the report need to know of it."""

    config: StudyConfig
    concepts: list[Concept]
    photos: int = 0
    """How many there are, the unreadable ones included."""
    shards: list[str]
    """The collection's shards."""
    complete: list[str]
    """The keys of the concepts for which `labels_complete` holds, or every photo is judged."""
    with_example_pictures: list[str] = []
    """The keys of those whose `examples` name a folder."""
    notices: list[str]
    """What the user should know about their inputs."""

    @property
    def concept_keys(self) -> list[str]:
        return [concept.key for concept in self.concepts]

    @property
    def space_names(self) -> list[str]:
        return [space.name for space in self.config.spaces]

    @cached_property
    def relations(self) -> Relations:
        return Relations.of(self.config, self.concepts)

    def family(self, concept: str) -> list[str]:
        """The keys of the concepts whose labels bear on this one's, its own included."""
        keys = self.concept_keys if len(self.relations.members) else [concept]
        return [keys[number] for number in self.relations.family(keys.index(concept))]

    @property
    def is_synthetic(self) -> bool:
        return isinstance(self.config.photos, SyntheticCollection)

    def space(self, name: str) -> Space:
        return next(space for space in self.config.spaces if space.name == name)

    def covers_web(self, space: str) -> bool:
        """Whether there are web images, and this space can describe them."""
        return self.config.web is not None and self.space(space).file is None

    @classmethod
    def read(cls, layout: Layout) -> Self:
        return cls.model_validate(read_json(layout.summary))


@dataclass(frozen=True)
class Origin:
    """What the plan was made from. No job reads this, so a change to it reruns none."""

    configs: list[str] = field(default_factory=list)
    """The settings files, from the study's folder."""
    labels_stamp: str | None = None
    misnamed: list[str] = field(default_factory=list)
    """Names in the labels file that other pictures have taken since the file was last saved."""
    newly_readable: list[str] = field(default_factory=list)
    """Photos that `labels_complete` covers, but that could not be read when it was last saved."""

    @classmethod
    def read(cls, layout: Layout) -> Self:
        return cls(**read_json(layout.origin)) if layout.origin.exists() else cls()


def rival_config(layout: Layout, configs: Sequence[Path]) -> str | None:
    """Name the settings file that the results belong to, if it is still there but none of these."""
    own = {config.resolve() for config in configs}
    paths = {name: (layout.root / name).resolve() for name in Origin.read(layout).configs}
    if own.isdisjoint(paths.values()):
        return next((name for name, path in paths.items() if path.exists()), None)
    return None


def rival_notices(layout: Layout, config: Path) -> list[str]:
    rival = rival_config(layout, [config])
    cure = "Run this one again, and give each study a folder of its own."
    return (
        [f"The results in this folder were made from {rival}, not {config.name}. {cure}"]
        if rival
        else []
    )


def read_setting(layout: Layout, name: str) -> Any:
    """Return one setting, typed as in `StudyConfig`. The rule must list its file as an input."""
    annotation: Any = StudyConfig.model_fields[name].annotation
    return TypeAdapter(annotation).validate_python(read_json(layout.setting(name)))


def read_concepts(layout: Layout) -> list[Concept]:
    """Return the concepts, in the order of their keys, with their names alone."""
    return [Concept(name=name) for name in read_json(layout.concepts)]


def read_listings(layout: Layout) -> dict[str, Listing]:
    """Return the collection's shards as they were last planned, if they ever were."""
    names = read_json(layout.collection) if layout.collection.exists() else []
    paths = {name: layout.listing(name) for name in names}
    return {name: Listing.read(path) for name, path in paths.items() if path.exists()}


def read_timings(layout: Layout) -> Timings:
    return Timings(**read_json(layout.setting("timings")))


def read_timed_tasks(layout: Layout) -> dict[str, TimedTask]:
    return {
        task: TimedTask(*columns)
        for task, columns in read_json(layout.timed_tasks)["tasks"].items()
    }


def read_audits(layout: Layout) -> list[AuditRecord]:
    return [
        AuditRecord(Promise(*promise), attempt, fingerprint, bytes.fromhex(tags), at)
        for promise, attempt, fingerprint, tags, at in read_json(layout.audits)
    ]


def seconds_left(budget_hours: float, tasks: Iterable[TimedTask]) -> float:
    spent = sum(task.seconds for task in tasks if task.purpose in BUDGETED)
    return max(0.0, budget_hours * SECONDS_PER_HOUR - spent)


def budget_hours_left(layout: Layout) -> float:
    tasks = read_timed_tasks(layout).values()
    return seconds_left(read_setting(layout, "budget_hours"), tasks) / SECONDS_PER_HOUR


def space_names(layout: Layout) -> list[str]:
    return [space["name"] for space in read_json(layout.setting("spaces"))]
