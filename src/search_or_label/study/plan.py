"""The plan: the study's inputs, cut into small files that each change only when they must.

Snakemake reruns a job when one of its inputs changes. Jobs read plan files and never the user's
tables, so a new label for one concept does not touch the others. See docs/architecture.md.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter

from search_or_label.files import read_json, write_json_if_changed
from search_or_label.study import layout
from search_or_label.study.concepts import Concept
from search_or_label.study.config.inputs import Space
from search_or_label.study.config.study import StudyConfig, SyntheticCollection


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

    def write(self, path: Path) -> None:
        write_json_if_changed(path, vars(self))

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
    notices: list[str]
    """What the user should know about their inputs."""

    @property
    def concept_keys(self) -> list[str]:
        return [concept.key for concept in self.concepts]

    @property
    def space_names(self) -> list[str]:
        return [space.name for space in self.config.spaces]

    @property
    def is_synthetic(self) -> bool:
        return isinstance(self.config.photos, SyntheticCollection)

    def space(self, name: str) -> Space:
        return next(space for space in self.config.spaces if space.name == name)

    def covers_web(self, space: str) -> bool:
        """Whether there are web images, and this space can describe them."""
        return self.config.web is not None and self.space(space).file is None

    def write(self) -> None:
        write_json_if_changed(layout.SUMMARY, self.model_dump(mode="json"))

    @classmethod
    def read(cls) -> Self:
        return cls.model_validate(read_json(layout.SUMMARY))


def write_settings(config: StudyConfig) -> None:
    """Give each setting its own file, so that a change reruns only the rules that list it."""
    for name, value in config.model_dump(mode="json").items():
        write_json_if_changed(layout.setting(name), value)


def read_setting(name: str) -> Any:
    """Return one setting, typed as in `StudyConfig`. The rule must list its file as an input."""
    annotation: Any = StudyConfig.model_fields[name].annotation
    return TypeAdapter(annotation).validate_python(read_json(layout.setting(name)))


def read_concepts() -> list[Concept]:
    """Return the concepts, in the order of their keys, with their names alone."""
    return [Concept(name=name) for name in read_json(layout.CONCEPTS)]
