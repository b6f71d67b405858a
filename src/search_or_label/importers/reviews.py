"""What every format is read into."""

from collections import Counter
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT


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
