"""Folds and samples that derive from the seed and a photo's id, never from position or history."""

import hashlib
from collections.abc import Iterable

import numpy as np

from search_or_label.arrays import Bools, Ints, Keys

FOLDS = 3

FEWEST_EXAMPLES = 5
"""A model needs this many positives, and this many negatives."""


def keys_of(ids: Iterable[str], seed: int) -> Keys:
    """Hash each id with the seed."""
    digests = (hashlib.blake2b(f"{seed}:{id_}".encode(), digest_size=8).digest() for id_ in ids)
    return np.frombuffer(b"".join(digests), dtype="<u8")


def folds_of(keys: Keys) -> Ints:
    """Give each photo its fold. Labels play no part, so none can sway its own photo's score."""
    return (keys % FOLDS).astype(np.int64)


def sample(eligible: Bools, keys: Keys, size: int) -> Ints:
    """Return the rows of up to `size` eligible photos, in a random order fixed by their keys."""
    rows = np.flatnonzero(eligible)
    return rows[np.argsort(keys[rows], kind="stable")[:size]]


def can_cross_validate(positive: Bools, negative: Bools, keys: Keys) -> bool:
    """Whether both classes are large enough, and are still there when any one fold is left out."""
    folds = folds_of(keys)
    return all(
        members.sum() >= FEWEST_EXAMPLES and len(np.unique(folds[members])) > 1
        for members in (positive, negative)
    )
