"""Rough tags: free, and neither complete nor always right."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress, pairwise
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from search_or_label.errors import StudyError
from search_or_label.formats.tables import LIST_SEPARATOR, read_table
from search_or_label.library.matching import PhotoMatcher
from search_or_label.settings.concepts import Concept, name_key, with_plurals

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
    namesakes = _namesakes(concepts)
    senses = {(own.above, word): key for key, own in namesakes.items() for word in own.words}
    images_by_entry: dict[str, list[str]] = defaultdict(list)
    images_by_key: dict[str, list[str]] = defaultdict(list)
    tagged: Tagged = {concept.key: set() for concept in concepts}
    for image, entry in zip(keywords.index.tolist(), keywords.tolist(), strict=True):
        images_by_entry[entry].append(image)
    for entry, images in images_by_entry.items():
        keys = list(map(name_key, re.split(separator, entry)))
        for above, key in {("", name_key(entry)), *pairwise(["", *keys])}:
            if (above, key) in senses:
                tagged[senses[above, key]].update(images)
            else:
                images_by_key[key] += images
    for concept in concepts:
        tagged[concept.key].update(*(images_by_key[key] for key in _own_tags(concept, namesakes)))
    return tagged


def tagged_by_text(texts: "pd.Series[str]", concepts: Sequence[Concept]) -> Tagged:
    """Find each concept's tags as whole words in texts, which are indexed by photo."""
    namesakes = _namesakes(concepts)
    tags = {concept.key: _own_tags(concept, namesakes) for concept in concepts}
    phrases = set().union(*tags.values(), *({own.above, *own.words} for own in namesakes.values()))
    numbers, distinct = pd.factorize(texts)
    found = _texts_with(list(phrases), distinct.tolist())
    rows, images = pd.Series(numbers).groupby(numbers).indices, texts.index.to_numpy()
    tagged: Tagged = {}
    for key, own in tags.items():
        having = set[int]().union(*(found[tag] for tag in own))
        if namesake := namesakes.get(key):
            having.update(*(found[word] & found[namesake.above] for word in namesake.words))
        tagged[key] = {image for number in having for image in images[rows[number]]}
    return tagged


def _texts_with(phrases: Sequence[str], texts: Sequence[str]) -> dict[str, set[int]]:
    """Only the texts with a phrase's rarest word are searched, as there may be thousands."""
    spaced, wanted = _as_words(texts), _as_words(phrases).to_pylist()
    split = pc.split_pattern(spaced, " ")
    words = pa.table({"word": pc.list_flatten(split), "text": pc.list_parent_indices(split)})
    needed = pa.array({word for phrase in wanted for word in phrase.split()}, pa.large_string())
    words = words.filter(pc.is_in(words["word"], needed))
    index = words.group_by("word").aggregate([("text", "distinct")]).to_pydict()
    holding = defaultdict[str, list[int]](list)
    holding.update(zip(index["word"], index["text_distinct"], strict=True))
    found: dict[str, set[int]] = {}
    for phrase, in_words in zip(phrases, wanted, strict=True):
        numbers = min((holding[word] for word in in_words.split()), key=len, default=list[int]())
        has = pc.match_substring(spaced.take(numbers), in_words).to_pylist() if numbers else []
        found[phrase] = set(compress(numbers, has))
    return found


class _Namesake(NamedTuple):
    """Its `words` are another concept's too, and stand for it only with the level `above`."""

    above: str
    words: set[str]


def _namesakes(concepts: Sequence[Concept]) -> dict[str, _Namesake]:
    words = [name_key(concept.path[-1] if concept.path else concept.name) for concept in concepts]
    counts = Counter(words)
    return {
        concept.key: _Namesake(name_key(concept.path[-2]), with_plurals(word))
        for concept, word in zip(concepts, words, strict=True)
        if counts[word] > 1 and len(concept.path) > 1
    }


def _own_tags(concept: Concept, namesakes: dict[str, _Namesake]) -> set[str]:
    shared = namesakes[concept.key].words if concept.key in namesakes else set()
    return concept.tag_keys - shared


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
