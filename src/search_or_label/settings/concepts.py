"""Concepts, and how their names are matched."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pydantic import Field, field_validator, model_validator

from search_or_label.settings.base import Section

BACKGROUND = "_background"
"""Stands where a concept's key would, for web images of nothing in particular."""

_LONGEST_KEY = 60

_USUAL_FREQUENCIES = {
    name: frequency
    for frequency, names in {
        0.5: "outdoor outdoors outside day daytime",
        0.4: "person people persons human humans clothing indoor indoors inside",
        0.25: "man men woman women face faces sky tree trees plant plants building buildings",
    }.items()
    for name in names.split()
}
"""Rough guesses at what is on much of an everyday collection, for where no space reads names.
No other score can show that: the crowd, against which photos would stand out, is made of them."""


@lru_cache(2**16)
def name_key(name: str) -> str:
    """Return the form in which names match: whatever their case, and `_`, `-` or space."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    return re.sub(r"[\s_-]+", "_", folded)


def path_key(path: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(name_key, path))


def split_at_commas(names: str) -> list[str]:
    """Read `dog, cat`, typed without a list's brackets, as two names."""
    return [name.strip() for name in names.split(",") if name.strip()]


def with_plurals(key: str) -> set[str]:
    """Add regular English plurals. A form that is no word does no harm, as nothing matches it."""
    return {key, f"{key}s", re.sub(r"(s|x|z|ch|sh|o)$", r"\1es", key), re.sub(r"y$", "ies", key)}


class Concept(Section):
    """Something that a photo may show."""

    name: str = Field(min_length=1)
    """What results call it."""
    description: str = ""
    """What counts as this concept, for the person who labels it."""
    looks_for: str = ""
    """What it is in plain words, for a model that reads text. Defaults to the name."""
    query: str = ""
    """What to search the web for. Defaults to `looks_for`."""
    synonyms: tuple[str, ...] = ()
    """Other words for it. They help the model, and stand for it in queries and rough tags."""
    path: tuple[str, ...] = ()
    """Its place in a photo manager's keywords, as in [Animals, Birds, crane]. The level above it
    tells the model which sense is meant. Defaults to its parents' names and its own."""
    tags: tuple[str, ...] = ()
    """Rough tags that stand for it, besides the name and its regular plural."""
    former_names: tuple[str, ...] = ()
    """Names under which it was labelled earlier. They are remembered; [] forgets them."""
    parent: str | None = None
    """A concept that it is a kind of: a bus is a vehicle, and no vehicle means no bus."""
    examples: tuple[str, ...] = ()
    """Photos that show it: ids, which count as labelled, or folders of other pictures.
    `a.jpg#xywh=percent:10,20,5,5` says where in the photo it is: left, top, width and height."""
    frequency: float | None = Field(default=None, gt=0, lt=1)
    """The share of your photos that you expect it on. It guides the cut until there are labels."""

    @model_validator(mode="before")
    @classmethod
    def _expand_bare_name(cls, given: Any) -> Any:
        if isinstance(given, bool):
            raise ValueError("YAML reads yes, no, on and off as true or false; put them in quotes")
        settings = given if isinstance(given, dict) else {"name": given}
        spoken = _spoken(settings.get("looks_for") or settings.get("name", ""))
        return {**settings, "query": settings.get("query") or spoken}

    @field_validator("synonyms", "tags", "former_names", mode="before")
    @classmethod
    def _allow_one(cls, given: Any) -> Any:
        return split_at_commas(given) if isinstance(given, str) else given

    @field_validator("examples", mode="before")
    @classmethod
    def _allow_one_path(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name_key(name) == BACKGROUND:
            raise ValueError(f"'{BACKGROUND}' is reserved for the search model's negatives")
        return name

    @property
    def key(self) -> str:
        """A form of the name that is safe in file names, wildcards and commands."""
        return _safe_key(self.name)

    @property
    def former_keys(self) -> list[str]:
        """The keys that it had under its former names."""
        return [key for key in map(_safe_key, self.former_names) if key not in {"", BACKGROUND}]

    @property
    def spoken_name(self) -> str:
        """In words, for a text model."""
        return _spoken(self.looks_for or self.name)

    @property
    def settings(self) -> dict[str, Any]:
        """As they would stand in study.yaml."""
        implied = {"query"} if self.query == self.spoken_name else set()
        return self.model_dump(mode="json", exclude_defaults=True, exclude=implied)

    @property
    def expected_frequency(self) -> float | None:
        return self.frequency or _USUAL_FREQUENCIES.get(name_key(self.spoken_name))

    @property
    def label_keys(self) -> set[str]:
        """The names, in matching form, under which a table may hold this concept's labels."""
        return {name_key(name) for name in (self.name, *self.former_names)}

    @property
    def tag_keys(self) -> set[str]:
        """The rough tags, in matching form, that stand for this concept."""
        own = {name_key(self.name), name_key(self.spoken_name)}
        others = map(name_key, (*self.synonyms, *self.tags))
        return self.label_keys.union(*map(with_plurals, own), others)


@lru_cache(2**16)
def _safe_key(name: str) -> str:
    matched = name_key(name)
    plain = re.sub(r"[^a-z0-9_]", "", matched)[:_LONGEST_KEY]
    if plain == matched:
        return plain
    return f"{plain}_{hashlib.sha256(matched.encode()).hexdigest()[:10]}"


def _spoken(name: object) -> str:
    return str(name).replace("_", " ").strip()


def concept_numbers(concepts: Sequence[Concept]) -> dict[str, int]:
    """Each concept's place, by the key of its name and of each former one."""
    return {key: number for number, concept in enumerate(concepts) for key in concept.label_keys}


def keyword_paths(concepts: Sequence[Concept]) -> list[tuple[str, ...]]:
    """The levels that each is exported under, its own keyword last. No `parent` may be circular."""
    numbers = concept_numbers(concepts)

    def path_of(concept: Concept) -> tuple[str, ...]:
        if concept.path or not concept.parent:
            return concept.path or (concept.name,)
        return (*path_of(concepts[numbers[name_key(concept.parent)]]), concept.name)

    return list(map(path_of, concepts))
