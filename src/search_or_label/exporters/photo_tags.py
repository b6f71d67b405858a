"""The tags, grouped by photo as most formats want them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import pandas as pd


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
