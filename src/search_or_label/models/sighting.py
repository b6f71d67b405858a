"""Which names of a long list are in the photos at all.

Whoever types a name has reason to expect it. Most terms of a keyword list are in no photo, and each
would tag the few that resemble it most: `snowmobile` the skiers, `sarcophagus` the tombs. So a name
from a long list must first be *sighted*: some photos, or parts of them, must match it clearly.
"""

import numpy as np

from search_or_label.arrays import Bools, Floats, Keys, Rows
from search_or_label.features.regions import RegionRows
from search_or_label.models.fitted import FITTED
from search_or_label.models.from_names import Names, against_rivals, match_in_blocks
from search_or_label.models.names_in_regions import NamesInRegions, match_regions
from search_or_label.sampling import sample

LONG_LIST = 100
"""From so many names on, a list is taken to be an inventory, and not a choice."""

_SAMPLED_PHOTOS = 2000
_CLEAR, _AT_SHARE = 9.8, 0.005
"""The mean match that this share of the photos must reach."""
_LUCK = 1.9
"""How much clearer the finds must be, for each factor of e by which they are fewer."""
_SHARE_OF_THE_WHOLE = 0.15
"""Some patch of sky or wall matches many a word, so the whole photo has a say too."""
_LEAD_OF_A_REGION = 1.5
"""What a thing's best region would add to its photo's match, in a space that has none."""
_BEYOND_DOUBT = 12.5
"""One whole photo with this match proves a concept, however many others there are."""


def sight(photos: Rows, keys: Keys, names: Names, regions: RegionRows | None) -> Bools:
    """(concepts,) Whether the photos show each name plainly enough."""
    frames = np.sort(sample(np.ones(len(keys), dtype=bool), keys, _SAMPLED_PHOTOS))
    in_sample, highest, rival_from = [], [], FITTED.names.rival_from
    for block, matches in match_in_blocks(photos, names.directions):
        scores = against_rivals(matches, matches.max(axis=0), rival_from)
        own = frames[(frames >= block.start) & (frames < block.stop)]
        in_sample.append(scores[:, own - block.start])
        highest.append(scores.max(axis=1))
    whole = np.hstack(in_sample)
    finds = whole + _LEAD_OF_A_REGION
    if regions:
        matched = dict(enumerate(match_regions(regions, names.directions, frames)))
        at_the_best = map(NamesInRegions.of(regions, matched).at_the_best, matched)
        best = np.array([against_rivals(*pair, rival_from) for pair in at_the_best])
        finds = _SHARE_OF_THE_WHOLE * whole + (1 - _SHARE_OF_THE_WHOLE) * best
    return _are_clear(finds) | (np.max(highest, axis=0) >= _BEYOND_DOUBT)


def _are_clear(finds: Floats) -> Bools:
    """From (names, photos) to whether each name's best 1, or 2, or up to `_AT_SHARE` of all are."""
    counts = np.arange(1, max(round(_AT_SHARE * finds.shape[1]), 1) + 1)
    means = np.cumsum(-np.sort(-finds)[:, : len(counts)], axis=1) / counts
    return (means >= _CLEAR + _LUCK * np.log(counts[-1] / counts)).any(axis=1)
