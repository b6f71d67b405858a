"""Settings for what describes the photos: feature spaces and rough tags."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from search_or_label.settings.base import ANY_CASE, Section
from search_or_label.settings.concepts import split_at_commas

DEFAULT_MODELS = {"dinov2": "facebook/dinov2-small", "siglip": "google/siglip-base-patch16-224"}
SIGLIP_2 = "google/siglip2-base-patch16-224"
"""What `init` gives a new study. A bare `siglip` stays the first, so that studies keep theirs."""

Device = Literal["auto", "cpu", "cuda", "mps"]


class Space(Section):
    """A way to turn a photo into a vector."""

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)
    """A built-in space, or a name of your own for a `file` or a `model`."""
    file: Path | None = None
    """A Parquet file of ready features, with the columns image and features."""
    model: str | None = None
    """A Hugging Face name or a local folder, in place of the default of dinov2 or siglip."""
    precision: Annotated[Literal["auto", "int8", "bfloat16", "float32"], ANY_CASE] = "auto"
    """An embedding's arithmetic; auto is the fastest on the machine that first runs the study."""
    size: int | None = Field(default=None, ge=64, le=256)
    """The pixels a side that a vision transformer sees, from 64 to the working copy's 256, in
    whole patches. By default its own; for dinov2 168 where `auto` precision finds only float32."""
    regions: bool | None = None
    """Whether a pretrained model also describes 25 parts of each photo, which finds smaller things.
    It does by default, unless the space has features without them already."""
    tiles: int | None = Field(default=None, ge=2, le=8)
    """Also look at overlapping crops of the originals, 2 to 8 along the longer side. For things
    that are a few pixels in a thumbnail. With 4, embedding takes 11 to 19 times as long."""
    closer_look: tuple[str, ...] | None = None
    """With `tiles` in siglip: what to look for at twice their scale, in the two likeliest places of
    each photo. By default the concepts that the study had when tiles were turned on."""

    @property
    def embeds_text(self) -> bool:
        """Whether concept names can be placed in this space, for a zero-shot model."""
        return self.name == "siglip" and self.model is not None

    @model_validator(mode="before")
    @classmethod
    def _expand_bare_name(cls, given: Any) -> Any:
        settings = given if isinstance(given, dict) else {"name": given}
        if settings.get("file") is None and settings.get("model") is None:
            name = str(settings.get("name", "")).lower()
            return {**settings, "name": name, "model": DEFAULT_MODELS.get(name)}
        return settings

    @field_validator("closer_look", mode="before")
    @classmethod
    def _allow_one(cls, given: Any) -> Any:
        return split_at_commas(given) if isinstance(given, str) else given

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.file and self.model:
            raise ValueError("a space takes either `file` or `model`, not both")
        for setting in ("size", "regions", "tiles"):
            if getattr(self, setting) and not self.model:
                raise ValueError(f"`{setting}` is for pretrained models, and '{self.name}' is none")
        if self.closer_look and not (self.tiles and self.embeds_text):
            raise ValueError("`closer_look` is for the space siglip, with `tiles`")
        return self


class TagSources(Section):
    """Where rough tags come from. A photo has the tags of all the sources together."""

    file: Path | None = None
    """A table with the column image, and tag or caption. `tags: FILE` is short for this."""
    folders: bool = False
    """Whether the words in the names of a photo's folders are tags."""
    keywords: bool = False
    """Whether XMP, IPTC and Windows keywords, and Google Takeout's descriptions, are tags."""

    @model_validator(mode="before")
    @classmethod
    def _expand_bare_file(cls, given: Any) -> Any:
        if isinstance(given, list | bool):
            raise ValueError("must be one file, or such as {file: tags.csv, keywords: true}")
        return {"file": given} if isinstance(given, str | Path) else given
