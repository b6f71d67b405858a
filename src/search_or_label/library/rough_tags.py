"""Rough tags: free, and neither complete nor always right."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from posixpath import dirname

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from search_or_label.errors import StudyError
from search_or_label.formats.tables import LIST_SEPARATOR, read_table
from search_or_label.library.matching import PhotoMatcher
from search_or_label.settings.concepts import Concept, name_key

Tagged = dict[str, set[str]]
"""The ids of the photos that are tagged with each concept, by its key."""

LEVEL_SEPARATOR = r"[|/;]"
"""Within a photo manager's keyword. A comma is part of it, as in the person `Bird, Jane`."""

# These scripts put no space between words, so each sign counts as a word, as does an emoji.
_SIGN = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{So}])"


def read_tagged(
    path: Path, concepts: Sequence[Concept], matcher: PhotoMatcher
) -> tuple[Tagged, list[str]]:
    """Read a table of tags, captions or both. Also return notices."""
    table = read_table(path, ["image"], ["tag", "caption"], others=True)
    readers: dict[str, Callable[..., Tagged]] = {
        "tag": tagged_by_keywords,
        "caption": tagged_by_text,
    }
    columns = [name for name in readers if name in table]
    if not columns:
        raise StudyError(
            f"{path}: needs a column 'tag' or 'caption', but has: {', '.join(table.columns):.120}"
        )
    table, notices = matcher.match_rows(table[(table[columns] != "").any(axis=1)], path)
    by_image = table.set_index("image")
    tagged = merged(readers[name](by_image[name], concepts) for name in columns)
    if len(table) and not any(tagged.values()):
        notices.append(
            f"{path}: no tag stands for any concept, such as '{concepts[0].name}'. "
            f"The first row has '{table[columns[0]].iloc[0]:.80}'. "
            "A column of sentences must be called 'caption'."
        )
    return tagged, notices


def tagged_by_keywords(
    keywords: "pd.Series[str]", concepts: Sequence[Concept], separator: str = LIST_SEPARATOR
) -> Tagged:
    """Match whole keywords, indexed by photo. One entry can list several, as in 'dog; beach'."""
    images_by_entry: dict[str, list[str]] = defaultdict(list)
    images_by_key: dict[str, list[str]] = defaultdict(list)
    for image, entry in zip(keywords.index.tolist(), keywords.tolist(), strict=True):
        images_by_entry[entry].append(image)
    for entry, images in images_by_entry.items():
        for keyword in {entry, *re.split(separator, entry)}:
            images_by_key[name_key(keyword)] += images
    return {
        concept.key: {image for key in concept.tag_keys for image in images_by_key[key]}
        for concept in concepts
    }


def tagged_by_text(texts: "pd.Series[str]", concepts: Sequence[Concept]) -> Tagged:
    """Find each concept's tags as whole words in texts, which are indexed by photo."""
    words = _as_words(texts)
    tagged: Tagged = {}
    for concept in concepts:
        phrases = [p for p in _as_words(concept.tag_keys).to_pylist() if p.strip()]
        found = [pc.match_substring(words, p).to_numpy(zero_copy_only=False) for p in phrases]
        tagged[concept.key] = {image for mask in found for image in texts.index[mask]}
    return tagged


def tagged_by_folders(images: Collection[str], concepts: Sequence[Concept]) -> Tagged:
    """Read the folders of each photo as a caption, as in `2019 Beach trip/dogs/`."""
    # The bar keeps `hot/dog/` from reading as one phrase.
    folders = {image: dirname(image).replace("/", " | ") for image in images}
    return tagged_by_text(pd.Series(folders, dtype="str"), concepts)


def parents_in(keywords: Iterable[str], concepts: Sequence[Concept]) -> dict[str, str]:
    """Name each concept's parent, where nested keywords always have it below the same other one."""
    names = {key: concept.name for concept in concepts for key in concept.tag_keys}
    above = defaultdict(set)
    for keyword in set(keywords):
        levels = map(name_key, re.split(r"[|/]", keyword))
        known = list(dict.fromkeys(names[level] for level in levels if level in names))
        for parent, child in pairwise(known):
            above[child].add(parent)
    parents: dict[str, str] = {}
    for child, (parent, *others) in sorted(above.items()):
        top = parent
        while top in parents:
            top = parents[top]
        if not others and top != child:
            parents[child] = parent
    return parents


def merged(sources: Iterable[Tagged]) -> Tagged:
    tagged: Tagged = {}
    for source in sources:
        for key, images in source.items():
            tagged.setdefault(key, set()).update(images)
    return tagged


def _as_words(texts: Iterable[str]) -> pa.Array:
    """Put one space before, between and after the words, so that a substring is whole words."""
    folded = [f" {unicodedata.normalize('NFKC', text).casefold()} " for text in texts]
    signs = pc.replace_substring_regex(pa.array(folded, pa.large_string()), _SIGN, r" \1 ")
    return pc.replace_substring_regex(signs, r"[\p{P}\p{Z}\s]+", " ")
