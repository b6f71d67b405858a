"""Settings for whatever comes from the web: training images, and a collection from Flickr."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from search_or_label.settings.base import Section

Fetched = Literal["commons", "openverse", "flickr", "searxng", "urls"]
SourceName = Literal[Fetched, "folder"]
Licence = Literal["cc0", "pdm", "by", "by-sa", "by-nd", "by-nc", "by-nc-sa", "by-nc-nd"]

_SETTING_OF = {"folder": "folder", "urls": "file"}
_POLITENESS_SETTINGS = {"contact", "requests_per_second", "connections_per_host", "timeout_seconds"}


def _web_address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        raise ValueError("must start with http:// or https:// and name a host")
    if parts.username or parts.query:
        raise ValueError("must not hold a user name, a password or a query")
    return url.strip().rstrip("/")


def _reachable(contact: str) -> str:
    if not re.fullmatch(r"[^\r\n]*(\S@\S|https?://\S)[^\r\n]*", contact.strip()):
        raise ValueError("must be one line with your e-mail address or the URL of your own page")
    return contact.strip()


def _names(given: Any) -> list[str]:
    """One name or several, in a list or between commas, each once and in lower case."""
    names = given if isinstance(given, list | tuple) else str(given or "").split(",")
    return list(dict.fromkeys(filter(None, (str(name).strip().lower() for name in names))))


BaseUrl = Annotated[str, AfterValidator(_web_address)]


class Fetching(Section):
    """How the downloader treats the hosts that it calls."""

    contact: Annotated[str, AfterValidator(_reachable)] | None = None
    """Your e-mail address or page, sent in the User-Agent. Commons requires it."""
    licences: tuple[Licence, ...] = ()
    """Fetch only images under one of these licences; empty means any."""
    allow_private: bool = False
    """Follow image links to private, loopback and link-local addresses."""
    requests_per_second: float = Field(default=20, gt=0)
    """The most that any one host is sent; a service's published limit applies if lower."""
    connections_per_host: int = Field(default=4, ge=1, le=64)
    """The most requests open to one host at once; a published limit applies if lower."""
    timeout_seconds: float = Field(default=20, gt=0, le=3600)
    """The deadline for one whole download, redirects included."""
    max_megabytes: float = Field(default=20, gt=0, le=1000)
    """The size at which a download is abandoned."""

    def deciding_settings(self) -> dict[str, Any]:
        """The settings that decide which images are fetched, as opposed to how."""
        left_out = _POLITENESS_SETTINGS | set(_SETTING_OF.values())
        return self.model_dump(mode="json", exclude=left_out)

    @field_validator("licences", mode="before")
    @classmethod
    def _as_codes(cls, given: Any) -> Any:
        """Take "CC BY-SA" for by-sa."""
        return [re.sub(r"[ _]", "-", name).removeprefix("cc-") for name in _names(given)]


class Web(Fetching):
    """Where the search model's training images come from."""

    source: tuple[SourceName, ...] = Field(default=("commons",), min_length=1)
    """One or a list of: commons, openverse, flickr, searxng, urls, folder."""
    folder: Path | None = None
    """For `folder`: holds <concept>/* and, optionally, _background/*."""
    file: Path | None = None
    """For `urls`: a table of concept,url."""
    base_url: dict[Fetched, BaseUrl] = Field(default_factory=dict)
    """The source's address, or one for each source by name. SearXNG requires it."""
    max_results: int = Field(default=1000, ge=1, le=10_000)
    """The most links tried for a concept, and for the background."""

    @property
    def fetched_sources(self) -> list[Fetched]:
        """The sources whose images have to be fetched, as opposed to read from a folder."""
        return [name for name in self.source if name != "folder"]

    @property
    def downloads(self) -> bool:
        return bool(self.fetched_sources)

    @property
    def searches(self) -> bool:
        """Whether any source is a service, and so takes the concepts' queries."""
        return any(name not in _SETTING_OF for name in self.source)

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, given: Any) -> Any:
        if isinstance(given, str | list):
            given = {"source": given}
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value is not None}
        implied = [name for name, key in _SETTING_OF.items() if key in given]
        given["source"] = _names(given.get("source", implied or "commons"))
        if isinstance(given.get("base_url"), str):
            fetched = [name for name in given["source"] if name != "folder"]
            if len(fetched) != 1:
                raise ValueError("base_url must name its source, as in {searxng: http://...}")
            given["base_url"] = {fetched[0]: given["base_url"]}
        return given

    @model_validator(mode="after")
    def _sources_have_their_settings(self) -> Self:
        for name, key in _SETTING_OF.items():
            if name in self.source and getattr(self, key) is None:
                raise ValueError(f"the source `{name}` needs the setting `{key}`")
            if name not in self.source and getattr(self, key) is not None:
                raise ValueError(f"`{key}` is set, but `source` does not list `{name}`")
        if "searxng" in self.source and "searxng" not in self.base_url:
            raise ValueError("the source `searxng` needs `base_url`, your instance's address")
        if "searxng" in self.source and self.licences:
            raise ValueError("SearXNG reports no licences, so `licences` would drop all it finds")
        return self


class FlickrCollection(Fetching):
    """A collection made of the Flickr photos that are tagged with each concept."""

    source: Literal["flickr"]
    """Always flickr. The key is read from the variable FLICKR_API_KEY."""
    per_concept: int = Field(default=2500, ge=1, le=4000)
    """The most photos fetched for a concept; Flickr serves no more than 4,000."""
    base_url: BaseUrl | None = None
    """The address of Flickr's API, if not the usual one."""
