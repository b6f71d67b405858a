"""Names for the kinds of array that the package passes around."""

from dataclasses import dataclass
from types import EllipsisType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Pixels = NDArray[np.uint8]
"""An upright sRGB picture of shape (height, width, 3)."""

Keys = NDArray[np.uint64]
"""One pseudo-random number a photo, from which its fold and its place in samples derive."""

States = NDArray[np.int8]
"""One of `PRESENT`, `ABSENT` and `NOT_JUDGED` for each photo."""

PRESENT, ABSENT, NOT_JUDGED = 1, 0, -1

_MOST_BYTES_HELD = 2**27


Arrays = dict[str, NDArray[Any]]
"""Named arrays, as an HDF5 file holds them."""


class Rows(Protocol):
    """A feature matrix that may be too large for memory. A plain array is one."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Ints, /) -> Floats: ...


@dataclass(frozen=True)
class Excerpt:
    """Some rows and columns of `Rows`, which are read only when they are asked for."""

    whole: Rows
    rows: Ints
    columns: slice | EllipsisType = ...

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Ints, /) -> Floats:
        return self.whole[self.rows[rows]][:, self.columns]


def held_if_small(features: Rows) -> Rows:
    """Read all the rows at once if they are few, for work that would read them many times."""
    is_small = len(features) * features[np.arange(1)].nbytes <= _MOST_BYTES_HELD
    return features[np.arange(len(features))] if is_small else features
