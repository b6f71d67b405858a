"""Names for the kinds of array that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Pixels = NDArray[np.uint8]
"""An upright sRGB picture of shape (height, width, 3)."""

Keys = NDArray[np.uint64]
"""One pseudo-random number a photo, from which its fold and its place in samples derive."""
