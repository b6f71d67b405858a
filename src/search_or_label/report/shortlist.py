"""The concepts that a summary shows, when a study may have thousands."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

_MOST_IN_A_SHORT_LIST = 30


@dataclass(frozen=True)
class Shortlist:
    """The rows of quality.csv in three parts. They keep their index, the concepts' numbers.

    Attributes:
        shown: All of a short list, those with most to gain first. Of a long one, the commonest.
        other_found: The rest of those that have tags, the commonest first.
        not_found: Those of a long list that have none.
    """

    shown: pd.DataFrame
    other_found: pd.DataFrame
    not_found: pd.DataFrame

    @classmethod
    def of(cls, quality: pd.DataFrame, most: int) -> Self:
        """`most` is how many of a long list are shown."""
        if len(quality) <= _MOST_IN_A_SHORT_LIST:
            return cls(by_gain(quality), quality[:0], quality[:0])
        is_found = quality["tagged"] > 0
        found = quality[is_found].sort_values("tagged", ascending=False, kind="stable")
        return cls(found[:most], found[most:], quality[~is_found])


def by_gain(quality: pd.DataFrame) -> pd.DataFrame:
    """Those with most to gain first: in F1, or in a long list in the tags that are put right."""
    gain = quality["f1_gain"]
    if len(quality) > _MOST_IN_A_SHORT_LIST:
        gain = gain * (quality["tagged"] + quality["missed"].fillna(0))
    return quality.loc[gain.sort_values(ascending=False, kind="stable").index]
