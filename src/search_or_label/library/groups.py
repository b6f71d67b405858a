"""Groups of photos. Each is told by giving every photo the number of its group's first."""

from collections import defaultdict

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


def one_a_stack(photos: Ints, stacks: Ints) -> Ints:
    """The first of these photos from each stack, in the same order."""
    places, first_places = np.arange(len(photos)), np.full(len(stacks), len(photos))
    np.minimum.at(first_places, stacks[photos], places)
    return photos[first_places[stacks[photos]] == places]


def stack_members(entries: Ints, among: Ints, stacks: Ints) -> dict[int, list[int]]:
    """For each entry with others of its stack `among` these photos: itself, and then those."""
    others = defaultdict(list)
    for photo in among[np.isin(stacks[among], stacks[entries])].tolist():
        others[stacks[photo]].append(photo)
    members = {
        entry: [entry, *(photo for photo in others[stacks[entry]] if photo != entry)]
        for entry in entries.tolist()
    }
    return {entry: photos for entry, photos in members.items() if len(photos) > 1}
