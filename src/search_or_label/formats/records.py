"""What every format is read into and written from, and finding the photos that it names."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT

# Label Studio puts a key before an upload's name, and Roboflow a hash after it.
_UPLOAD = re.compile(r"[0-9a-f]{8}(?:-|__)(.+)")
_ROBOFLOW = re.compile(r"(.+)_([A-Za-z0-9]{3,4})\.rf\.[0-9A-Za-z]+\.\w+")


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
    uploaded_as: str = ""
    """The name that it had before the tool rewrote it, if the export says."""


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
        answers = {rename(name): -1 for name in absent}
        answers |= {rename(name): 1 for name in review.present}
        for concept, vote in answers.items():
            if concept:
                votes[review.image, concept] += vote
    margins = np.fromiter(votes.values(), int)
    table = pd.DataFrame(list(votes), columns=["image", "concept"], dtype="str")
    table["state"] = np.select([margins > 0, margins < 0], [PRESENT, ABSENT], NOT_JUDGED)
    return table.sort_values(["image", "concept"], ignore_index=True)


def original_name(name: str) -> str:
    """The name that a file had before Label Studio or Roboflow rewrote it."""
    base = name.rpartition("/")[2]
    if rewritten := _ROBOFLOW.fullmatch(base):
        return f"{rewritten[1]}.{rewritten[2]}"
    upload = _UPLOAD.fullmatch(base)
    return upload[1] if upload else name


def kept_apart(names: Sequence[str], folders: Sequence[Sequence[str]]) -> list[str]:
    """Where one name stands for photos in different `folders`, put the differing ones before it."""
    places = defaultdict(set)
    for name, path in zip(names, folders, strict=True):
        places[name].add(tuple(path))

    def qualified(name: str, path: Sequence[str]) -> str:
        differing = [part for part in path if any(part not in other for other in places[name])]
        return "/".join([*differing, name])

    return list(map(qualified, names, folders))


class Tag(NamedTuple):
    """One exported tag of a photo."""

    concept: str
    score: float | None
    """None where a person gave the tag and no model has scored the photo."""
    source: str
    time: float | None = None
    """For a clip, the second of its best keyframe."""


class PhotoTags(NamedTuple):
    """A photo, and its exported tags."""

    path: str
    """Below the photos folder, with forward slashes."""
    tags: list[Tag]


def by_photo(
    images: Iterable[str], tags: pd.DataFrame, path_of: Callable[[str], str]
) -> list[PhotoTags]:
    """Group the rows of `tags` by photo. A photo with no row is in the result too."""
    photos = {image: PhotoTags(path_of(image), []) for image in images}
    for image, concept, score, source, *time in tags.itertuples(index=False):
        score, *time = (None if pd.isna(number) else round(number, 4) for number in (score, *time))
        photos[image].tags.append(Tag(concept, score, source, *time))
    return list(photos.values())
