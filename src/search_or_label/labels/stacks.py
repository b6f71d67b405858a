"""Exact copies and the shots of a burst, which are asked about once and count once.

`stacks` is always `PhotoFinder.stacks`, or another array that numbers each photo's group.
"""

import numpy as np
import pandas as pd

from search_or_label.arrays import Bools, Ints
from search_or_label.library.groups import one_a_stack


def no_photos() -> Ints:
    return np.zeros(0, dtype=int)


def with_stacks(marked: Bools, stacks: Ints) -> Bools:
    """Mark all photos of the stacks that have a marked one."""
    touched = np.zeros(len(stacks), dtype=bool)
    touched[stacks[marked]] = True
    return touched[stacks]


def one_per_stack(stacks: Ints, *choices: Bools) -> Bools:
    """Mark each stack's first photo among the first of the `choices` that has any of it."""
    chosen = np.zeros(len(stacks), dtype=bool)
    chosen[one_a_stack(np.concatenate(list(map(np.flatnonzero, choices))), stacks)] = True
    return chosen


def stack_mates(photos: Ints, stacks: Ints) -> tuple[Ints, Ints]:
    """Pair the places in `photos` with each of the other photos of their stacks."""
    touched = np.flatnonzero(np.isin(stacks, stacks[photos], kind="table"))
    pairs = pd.merge(
        pd.DataFrame({"place": np.arange(len(photos)), "stack": stacks[photos]}),
        pd.DataFrame({"mate": touched, "stack": stacks[touched]}),
    )
    places, mates = pairs["place"].to_numpy(), pairs["mate"].to_numpy()
    is_another = mates != photos[places]
    return places[is_another], mates[is_another]
