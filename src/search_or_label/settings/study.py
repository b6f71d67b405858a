"""The settings of a study."""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from search_or_label.errors import StudyError
from search_or_label.settings.base import ANY_CASE, Section
from search_or_label.settings.concepts import Concept, split_at_commas
from search_or_label.settings.effort import (
    BudgetSettings,
    LabellingSettings,
    SimulationSettings,
    TimingSettings,
)
from search_or_label.settings.inputs import Device, Space, TagSources
from search_or_label.settings.web import FlickrCollection, Web

FreeModel = Annotated[Literal["search", "tag", "zero_shot"], ANY_CASE]


class Promise(NamedTuple):
    """The claim that at least a share of the tags is right, that they have at least a share of the
    photos that deserve them, or both: of all concepts together, or of each."""

    precision: float | None
    confidence: float
    each_concept: bool = False
    recall: float | None = None

    @property
    def given(self) -> dict[str, float]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def halves(self) -> dict[str, float]:
        shares = {"precision": self.precision, "recall": self.recall}
        return {name: share for name, share in shares.items() if share}


class ExportSettings(Section):
    """How each concept's threshold is chosen."""

    precision: float | None = Field(default=None, gt=0, lt=1)
    """The share of a model's tags that should be right. By default, aim at the best F1."""
    recall: float | None = Field(default=None, gt=0, lt=1)
    """The share of a concept's photos that must have its tag. It needs `confidence`."""
    thresholds: dict[str, float] = Field(default_factory=dict)
    """Thresholds on `best` of your own, by concept."""
    confidence: float | None = Field(default=None, gt=0, lt=1)
    """Makes `precision` and `recall` a promise that an audit must back, with this confidence."""
    each_concept: bool = False
    """Whether that promise is about every concept, and not only about all tags together."""

    @property
    def promise(self) -> Promise | None:
        if self.confidence is None or not (self.precision or self.recall):
            return None
        return Promise(self.precision, self.confidence, self.each_concept, self.recall)

    def overruled(
        self,
        precision: float | None,
        thresholds: Mapping[str, float],
        confidence: float | None = None,
        *,
        each_concept: bool = False,
        recall: float | None = None,
    ) -> Self:
        """Let what is given for one export take the place of these settings."""
        for name, share in {
            "precision": precision,
            "recall": recall,
            "confidence": confidence,
        }.items():
            if share is not None and not 0 < share < 1:
                raise StudyError(f"The {name} must lie between 0 and 1, as in 0.9, not {share:g}.")
        if not all(map(math.isfinite, thresholds.values())):
            raise StudyError("A threshold must be a finite number.")
        changes = {
            "precision": precision or self.precision,
            "recall": recall or self.recall,
            "thresholds": {**self.thresholds, **thresholds},
            "confidence": confidence or self.confidence,
            "each_concept": each_concept or self.each_concept,
        }
        settings = self.model_copy(update=changes)
        if (confidence or each_concept or recall) and not settings.promise:
            lacking = "a precision or a recall" if settings.confidence else "a confidence"
            example = f"--recall {recall:g}" if recall else f"--precision {precision or 0.95:g}"
            raise StudyError(f"A promise needs {lacking}, as in `{example} --confidence 0.95`.")
        if settings.promise and thresholds:
            raise StudyError("An audit chooses the tags of a promise, so it takes no threshold.")
        return settings

    @model_validator(mode="after")
    def _has_what_to_promise(self) -> Self:
        if self.confidence and not self.promise:
            raise ValueError(
                "`confidence` needs the `precision` or `recall` that is to be promised"
            )
        if self.recall and not self.confidence:
            raise ValueError("`recall` is a promise, and needs its `confidence`, such as 0.95")
        return self


class SyntheticCollection(Section):
    """The demo's collection, which is drawn into demo/ with its tags, labels and web images."""

    source: Literal["synthetic"]


def _kind_of_collection(given: Any) -> str:
    source = given.get("source") if isinstance(given, dict) else getattr(given, "source", "folder")
    return f"<{source}>"


PhotoSource = Annotated[
    Annotated[Path, Tag("<folder>")]
    | Annotated[FlickrCollection, Tag("<flickr>")]
    | Annotated[SyntheticCollection, Tag("<synthetic>")],
    Discriminator(
        _kind_of_collection,
        custom_error_type="collection",
        custom_error_message="must be one folder, or {source: flickr}",
    ),
]


class StudyConfig(Section):
    """Everything that a study's YAML file can say."""

    photos: PhotoSource | None = None
    """A folder, searched recursively. A photo's id is its path below it."""
    exclude: tuple[str, ...] = ()
    """Folders and files to leave out, such as ["scans/**", "*_thumb.jpg"]."""
    videos: bool = False
    """Whether clips are tagged too, each by its best keyframe."""
    vocabulary: str | None = None
    """A Lightroom keyword list, a plain list or a table; or general, which is built in."""
    concepts: tuple[Concept, ...] = ()
    """Without a `vocabulary`, defaults to those in `labels`, else the folders in `web.folder`."""
    one_of: tuple[tuple[str, ...], ...] = ()
    """Sets of concepts, such as [[day, night]], of which every photo shows exactly one."""
    at_most_one_of: tuple[tuple[str, ...], ...] = ()
    """Sets of concepts of which no photo shows two."""
    web: Web | None = None
    """Where training images come from. Without it there is no search model."""
    tags: TagSources | None = None
    """Rough tags: a table of image,tag or image,caption; or {file, folders, keywords}."""
    labels: Path | None = None
    """A table of labels: image,concept[,present]."""
    labels_complete: bool | tuple[str, ...] = False
    """Whether an unlisted photo is absent: true, or the folders or photos for which it is."""
    answers: Annotated[Literal["stand", "weigh"], ANY_CASE] = "stand"
    """stand exports a settled label as it is; weigh goes by who gave it, and by the models."""
    spaces: tuple[Space, ...] = Field(
        default_factory=lambda: tuple(map(Space.model_validate, ["color", "texture", "edge"])),
        min_length=1,
    )
    """The feature spaces that models are trained in."""
    device: Annotated[Device, ANY_CASE] = "auto"
    """What runs a pretrained model; auto takes a GPU if there is one. Features stay as they are."""
    learner: Annotated[Literal["paper", "tuned"], ANY_CASE] = "tuned"
    """tuned learns from all the evidence; paper is the method of Kennedy et al."""
    free_models: tuple[FreeModel, ...] = Field(default=("search", "tag", "zero_shot"), min_length=1)
    """What labelling is compared with; [search] is the paper's question."""
    budget_hours: float = Field(default=2, ge=0)
    """The hours of labelling that you can spend."""
    timings: TimingSettings = Field(default_factory=TimingSettings)
    """The seconds that each labelling action takes."""
    simulation: SimulationSettings = Field(default_factory=SimulationSettings)
    """How complete labelling is simulated."""
    budget: BudgetSettings = Field(default_factory=BudgetSettings)
    """How spending a budget is simulated."""
    labelling: LabellingSettings = Field(default_factory=LabellingSettings)
    """How the labelling page behaves."""
    export: ExportSettings = Field(default_factory=ExportSettings)
    """How `export` chooses each concept's threshold."""
    agreement_depth: int = Field(default=100, ge=1, le=10_000)
    """How many top-ranked photos the overlap and dynamic recall predictors compare."""
    shard_size: int = Field(default=1000, ge=1, le=100_000)
    """The photos that one job decodes or embeds. A change applies to photos added after it."""
    seed: int = Field(default=0, ge=0)
    """Fixes every sample and fold."""

    @field_validator("concepts", "spaces", "free_models", mode="before")
    @classmethod
    def _allow_commas(cls, given: Any) -> Any:
        return split_at_commas(given) if isinstance(given, str) else given

    @field_validator("exclude", mode="before")
    @classmethod
    def _allow_one(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("one_of", "at_most_one_of", mode="before")
    @classmethod
    def _allow_one_set(cls, given: Any) -> Any:
        """Take `[day, night]`, and `day, night` for a set."""
        sets = [given] if isinstance(given, str) else given
        if not isinstance(sets, list | tuple):
            return given
        if sets and all(isinstance(item, str) and "," not in item for item in sets):
            return [sets]
        return [split_at_commas(item) if isinstance(item, str) else item for item in sets]

    @field_validator("labels_complete", mode="before")
    @classmethod
    def _allow_one_scope(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"true": True, "1": True, "false": False, "0": False}.get(given.lower(), [given])
        return given

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.photos is None and not all(space.file for space in self.spaces):
            raise ValueError("`photos` is needed, unless every space comes from a `file`")
        if self.photos is None and self.web is not None:
            raise ValueError("`web` needs `photos`: a features file does not cover web images")
        if self.labels_complete and self.labels is None:
            raise ValueError("`labels_complete` is about the `labels` file, which is not set")
        names = {
            "concepts": [key for concept in self.concepts for key in concept.label_keys],
            "spaces": [space.name.lower() for space in self.spaces],
        }
        for setting, listed in names.items():
            if repeated := [name for name, count in Counter(listed).items() if count > 1]:
                raise ValueError(f"`{setting}` has '{repeated[0]}' more than once")
        return self
