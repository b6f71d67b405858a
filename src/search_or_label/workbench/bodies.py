"""What the routes accept. No field is a path: photos go by id, and exports by format."""

from typing import Annotated, Literal, Self

from fastapi import Header, Query
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from search_or_label.library.boxes import Box
from search_or_label.settings.study import Promise
from search_or_label.study.counting import USUAL_WIDTH
from search_or_label.workbench.desk import MarkLists

BAD_BOX = "A box has x, y, w and h as shares of the photo, from 0 to 1, and lies within it."

_SECONDS_PER_DAY = 86_400

# A constraint also makes pydantic refuse text that is not valid Unicode.
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
ConceptName = Annotated[Name, StringConstraints(pattern=r"^[^\x00-\x1f\x7f-\x9f\u2028\u2029]+$")]
Annotator = Annotated[Name, Query()]
Names = Annotated[list[Annotated[str, Field(max_length=4096)]], Field(max_length=2000)]
Description = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
Where = Annotated[str, Field(max_length=2000)]
ManyNames = Annotated[list[Annotated[str, Field(max_length=4096)]], Field(max_length=100_000)]
Limit = Annotated[int, Query(ge=1, le=1_000_000)]
Offset = Annotated[int, Query(ge=0, lt=2**63)]
Key = Annotated[str | None, Header(alias="Idempotency-Key", pattern=r"^[\w-]{8,100}$")]
Share = Annotated[float, Field(gt=0, lt=1)]
Format = Literal[
    "csv",
    "parquet",
    "xmp",
    "xmp-lightroom",
    "imagefolder",
    "label-studio",
    "coco",
    "folder",
    "labels",
    "model",
]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class BoxBody(_Body):
    x: float
    y: float
    w: float
    h: float
    time: float | None = Field(default=None, ge=0)

    @property
    def box(self) -> Box:
        return Box(**dict(self))

    @model_validator(mode="after")
    def _is_in_the_picture(self) -> Self:
        if not self.box.is_in_the_picture:
            raise ValueError(BAD_BOX)
        return self


Boxes = Annotated[dict[Annotated[str, Field(max_length=4096)], BoxBody], Field(max_length=2000)]


class _Marks(MarkLists, _Body):
    present: Names
    unsure: Names = []


class Submission(_Marks):
    seconds: float = Field(default=0, ge=0, le=_SECONDS_PER_DAY)
    version: int | None = Field(default=None, ge=0, lt=2**63)
    shown: _Marks | None = None
    boxes: Boxes = {}


class Correction(_Body):
    annotator: Name
    concept: str = Field(max_length=4096)
    present: Names = []
    absent: Names = []
    withdrawn: Names = []
    retracted: Names = []
    seen: Names = []
    seen_tagged: Names | None = None
    boxes: Boxes = {}


class Selection(_Body):
    """Some photos by their ids, or all that match a query, `but` for some. "" matches all."""

    images: ManyNames | None = None
    where: Where | None = None
    but: ManyNames = []

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if (self.images is None) == (self.where is None):
            raise ValueError("Select either by `images`, or by the query `where`.")
        return self


class Batch(_Body):
    annotator: Name
    concept: ConceptName
    photos: Selection
    present: bool = True
    is_new: bool = False


class Keeping(_Body):
    names: Names
    annotator: Name | None = None


class VocabularyFile(_Body):
    name: Name
    content: Base64Bytes
    annotator: Name | None = None


class NewConcept(_Body):
    name: ConceptName
    description: Description | None = None
    looks_for: Description | None = None
    examples: Names | None = None
    annotator: Name | None = None


class ConceptChange(_Body):
    concept: str = Field(max_length=4096)
    name: ConceptName | None = None
    description: Description | None = None
    looks_for: Description | None = None
    annotator: Name | None = None


class Reversal(_Body):
    annotator: Name | None = None


class TileOrder(_Body):
    space: Name
    tiles: int


class AuditOrder(_Body):
    precision: Share | None = None
    recall: Share | None = None
    confidence: Share = 0.95
    each_concept: bool = False

    @property
    def promise(self) -> Promise:
        precision = self.precision or (None if self.recall else 0.95)
        return Promise(precision, self.confidence, self.each_concept, self.recall)


class CountOrder(_Body):
    query: str
    within: Share = USUAL_WIDTH


class ExportOrder(_Body):
    format: Format = "csv"
    photos: Selection | None = None
    precision: Share | None = None
    recall: Share | None = None
    confidence: Share | None = None
    each_concept: bool = False
