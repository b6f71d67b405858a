"""Groups of photos. Each is told by giving every photo the number of its group's first."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from search_or_label.arrays import Ints


def first_of_equal(values: Ints) -> Ints:
    """For each value, the first place at which it stands."""
    _, firsts, groups = np.unique(values, return_index=True, return_inverse=True)
    return firsts[groups]


def first_of_linked(count: int, these: Ints, those: Ints) -> Ints:
    """For each of `count` photos, the first that a chain of these pairs links it to."""
    links = coo_array((np.ones(len(these)), (these, those)), shape=(count, count))
    return first_of_equal(connected_components(links, directed=False)[1])
