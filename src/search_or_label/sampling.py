"""Folds and samples that derive from the seed and a photo's id, never from position or history."""

import hashlib
from collections.abc import Iterable

import numpy as np

from search_or_label.arrays import Bools, Ints, Keys

FOLDS = 4
PAPER_FOLDS = 3
"""Part of the method of Kennedy et al. The tuned learner leaves out two folds at a time, and with
three it would tune on a third of the labels."""

FEWEST_EXAMPLES = 5
"""A model needs this many positives, and this many negatives."""


def keys_of(ids: Iterable[str], seed: int) -> Keys:
    """Hash each id with the seed."""
    digests = (hashlib.blake2b(f"{seed}:{id_}".encode(), digest_size=8).digest() for id_ in ids)
    return np.frombuffer(b"".join(digests), dtype="<u8")


def fold_of(keys: Keys, folds: int = FOLDS) -> Ints:
    """Give each photo its fold. Labels play no part, so none can sway its own photo's score."""
    return (keys % folds).astype(np.int64)


def sample(eligible: Bools, keys: Keys, size: int) -> Ints:
    """Return the rows of up to `size` eligible photos, in a random order fixed by their keys."""
    rows = np.flatnonzero(eligible)
    return rows[np.argsort(keys[rows], kind="stable")[:size]]
