"""What the last run was planned from: an outline of the study, and the files behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter

from search_or_label.cache import digest
from search_or_label.features.tiling import Tiling
from search_or_label.files import read_json
from search_or_label.labels.timing import Timings
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept
from search_or_label.settings.inputs import Space
from search_or_label.settings.study import StudyConfig, SyntheticCollection

_KEY_LENGTH = 12


class PlannedTiling(Tiling):
    model: str
    """The digest of the space's plan, and of how regions are made."""

    @property
    def key(self) -> str:
        """Names the folder of its shards. It changes with anything that would give other tiles."""
        return digest(self)[:_KEY_LENGTH]

    @classmethod
    def begun(cls, layout: Layout, space: str, model: str) -> list[Self]:
        """Those of which this model has made any tiles."""
        tilings = (cls(**read_json(path)) for path in sorted(layout.tiling.glob(space, "*")))
        return [
            own for own in tilings if own.model == model and layout.tiles.glob(space, own.key, "*")
        ]


class Outline(BaseModel):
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
    with_free_models: list[str] = []
    """The keys of those that have web images, examples or rough tags."""
    with_labels: list[str] = []
    """The keys of those that have labels. A concept in neither list has no job of its own."""
    only_listed: list[str] = []
    """The keys of those that come from a long list, and have nothing but their names."""
    tilings: dict[str, PlannedTiling] = {}
    """Those of the spaces that have `tiles`."""
    notices: list[str]
    """What the user should know about their inputs."""

    @property
    def timings(self) -> Timings:
        return Timings(**dict(self.config.timings))

    @property
    def concept_keys(self) -> list[str]:
        return [concept.key for concept in self.concepts]

    @property
    def with_score_files(self) -> list[str]:
        """Those of thousands of terms would take gigabytes."""
        return sorted(set(self.concept_keys) - set(self.only_listed))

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
    given = {config.resolve() for config in configs}
    paths = {name: (layout.root / name).resolve() for name in Origin.read(layout).configs}
    if given.isdisjoint(paths.values()):
        return next((name for name, path in paths.items() if path.exists()), None)
    return None


def rival_notices(layout: Layout, config: Path) -> list[str]:
    if not (rival := rival_config(layout, [config])):
        return []
    return [
        f"The results in this folder were made from {rival}, not {config.name}. "
        "Run this one again, and give each study a folder of its own."
    ]


def read_setting(layout: Layout, name: str) -> Any:
    """Return one setting, typed as in `StudyConfig`. It costs less than reading the outline."""
    annotation: Any = StudyConfig.model_fields[name].annotation
    return TypeAdapter(annotation).validate_python(read_json(layout.setting(name)))
