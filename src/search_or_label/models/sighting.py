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
_CLEAR_IF_COMMON, _COMMON_SHARE, _FEWEST_OF_MANY = 8.6, 0.02, 20
"""What is always in the background, as cars are, has no very clear find but many fair ones."""
_SHARE_OF_THE_WHOLE = 0.15
"""Some patch of sky or wall matches many a word, so the whole photo has a say too."""
_LEAD_OF_A_REGION = 1.5
"""What a thing's best region would add to its photo's match, in a space that has none."""
_BEYOND_DOUBT = 12.5
"""One whole photo with this match proves a concept, however many others there are."""


def sight(photos: Rows, keys: Keys, names: Names, regions: RegionRows | None) -> Bools:
    """(concepts,) Whether the photos show each name plainly enough."""
    frames = np.sort(sample(np.ones(len(keys), dtype=bool), keys, _SAMPLED_PHOTOS))
    ((_, matches),) = match_in_blocks(photos[frames], names.directions)
    rival_from = FITTED.names.rival_from
    whole = against_rivals(matches, matches.max(axis=0), rival_from)
    finds = whole + _LEAD_OF_A_REGION
    if regions:
        matched = dict(enumerate(match_regions(regions, names.directions, frames)))
        at_the_best = map(NamesInRegions.of(regions, matched).at_the_best, matched)
        best = np.array([against_rivals(*pair, rival_from) for pair in at_the_best])
        finds = _SHARE_OF_THE_WHOLE * whole + (1 - _SHARE_OF_THE_WHOLE) * best
    is_typed = np.isin(np.arange(len(matches)), list(names.typed))
    may_fit_all = is_typed & (np.median(matches, axis=1) >= FITTED.names.everywhere_from)
    return may_fit_all | _are_clear(finds) | _are_beyond_doubt(photos, names)


def _are_beyond_doubt(photos: Rows, names: Names) -> Bools:
    """Those that are the plain subject of any photo. A rare thing may be in no sample."""
    are_proved = np.zeros(len(names.vectors), dtype=bool)
    for _, matches in match_in_blocks(photos, names.directions, np.float32):
        is_plain = matches.max(axis=0) >= _BEYOND_DOUBT
        are_proved[matches[:, is_plain].argmax(axis=0)] = True
    return are_proved


def _are_clear(finds: Floats) -> Bools:
    """From (names, photos) to whether each name has a few very clear finds, or many clear ones."""
    photos = finds.shape[1]
    few, many = max(round(_AT_SHARE * photos), 1), round(_COMMON_SHARE * photos)
    means = np.cumsum(-np.sort(-finds)[:, : max(few, many)], axis=1)
    means /= np.arange(1, means.shape[1] + 1)
    are_clear = (means[:, :few] >= _CLEAR + _LUCK * np.log(few / np.arange(1, few + 1))).any(axis=1)
    return are_clear | (many >= _FEWEST_OF_MANY and means[:, many - 1] >= _CLEAR_IF_COMMON)
