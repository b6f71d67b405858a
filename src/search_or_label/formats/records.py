"""What every format is read into and written from, and finding the photos that it names."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.photos import photo_id

_UPLOAD = re.compile(r"[0-9a-f]{8}-(.+)")


@dataclass(frozen=True)
class Review:
    """One person's look at one photo, which is named as the export names it."""

    image: str
    present: Set[str] = frozenset()
    absent: Set[str] = frozenset()
    offered: Set[str] = frozenset()
    """The concepts that could have been marked."""
    exhaustive: bool = False
    """Whether, in this format, an offered concept that was not marked is absent."""


def tally(
    reviews: Iterable[Review],
    rename: Callable[[str], str | None] = str,
    *,
    exhaustive: bool | None = None,
) -> pd.DataFrame:
    """Return `image`, `concept` and `state` by majority; a tie is not judged.

    `rename` gives a concept's name in the result, or None to leave it out. `exhaustive`
    overrules what each format says of concepts that were not marked.
    """
    votes: Counter[tuple[str, str]] = Counter()
    for review in reviews:
        silence_counts = review.exhaustive if exhaustive is None else exhaustive
        absent = review.absent | review.offered if silence_counts else review.absent
        answers = dict.fromkeys(map(rename, absent), -1) | dict.fromkeys(
            map(rename, review.present), 1
        )
        for concept, vote in answers.items():
            if concept:
                votes[review.image, concept] += vote
    margins = np.fromiter(votes.values(), int)
    table = pd.DataFrame(list(votes), columns=["image", "concept"], dtype="str")
    table["state"] = np.select([margins > 0, margins < 0], [PRESENT, ABSENT], NOT_JUDGED)
    return table.sort_values(["image", "concept"], ignore_index=True)


def match_photos(mentions: Iterable[str], matcher: PhotoMatcher) -> dict[str, str]:
    """Return the id for each mention that can mean one photo only."""
    as_uploaded = {image: _as_uploaded(image) for image in matcher.ids}
    namesakes = Counter(as_uploaded.values())
    uploads = {name: image for image, name in as_uploaded.items() if namesakes[name] == 1}
    found, moved = {}, {}
    for mention in mentions:
        parts = photo_id(mention).replace("\\", "/").split("/")
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
        if len(candidates := matcher.candidates(mention)) == 1:
            found[mention] = candidates[0]
        elif tail := next((tail for tail in tails if tail in matcher.ids), None):
            moved[mention] = tail
        elif (upload := _UPLOAD.fullmatch(parts[-1])) and _as_uploaded(upload[1]) in uploads:
            found[mention] = uploads[_as_uploaded(upload[1])]
    # If 2023/a.jpg and 2024/a.jpg both end in a.jpg, nothing tells which of them it is.
    claims = Counter([*found.values(), *moved.values()])
    return found | {mention: image for mention, image in moved.items() if claims[image] == 1}


def _as_uploaded(path: str) -> str:
    """Label Studio keeps an upload's file name, but for spaces and punctuation."""
    return re.sub(r"[^-\w.]", "", path.rpartition("/")[2].replace(" ", "_")).casefold()


class Tag(NamedTuple):
    concept: str
    score: float | None
    """None where a person gave the tag and no model has scored the photo."""
    source: str


class PhotoTags(NamedTuple):
    path: str
    """Below the photos folder, with forward slashes."""
    tags: list[Tag]


def by_photo(
    images: Iterable[str], tags: pd.DataFrame, path_of: Callable[[str], str]
) -> list[PhotoTags]:
    """Every photo is in the result, also one with no row in `tags`."""
    photos = {image: PhotoTags(path_of(image), []) for image in images}
    for image, concept, score, source in tags.itertuples(index=False):
        photos[image].tags.append(Tag(concept, None if pd.isna(score) else round(score, 4), source))
    return list(photos.values())
