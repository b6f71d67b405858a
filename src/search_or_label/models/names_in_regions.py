"""Where in each frame a name matches best, and what the other names make of that same place."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from search_or_label.arrays import Arrays, Floats, Ints
from search_or_label.features.regions import CELLS, RegionRows, in_blocks
from search_or_label.models.fitted import FITTED
from search_or_label.ranking import highest

_REGIONS_WORTH_THE_WHOLE = 8
"""With so many regions, the best one would count as much as the whole frame."""
_FILLS_THE_FRAME, _IS_A_PART, _LEAST_SHARE = -0.75, 0.25, 0.1
"""The leads, in standard deviations, between which the regions come to count in full."""
_CLEAREST_SHARE, _FEWEST_CLEAREST, _MOST_CLEAREST = 0.01, 3, 40
_NAMES_A_PRODUCT = 512


def share_of_the_best(
    regions: RegionRows, worth_the_whole: int = _REGIONS_WORTH_THE_WHOLE
) -> float:
    """How far a frame goes by its best region. The finer they are, the less the whole can add."""
    count = len(CELLS) * float(regions.counts.mean())
    return count / (count + worth_the_whole)


class Pooling(NamedTuple):
    """How a frame's own score and that of its best region become one, on the same scale.

    Attributes:
        share: That of the region.
        lift: What the best of many regions gains in the usual frame, by luck.
    """

    share: float
    lift: float

    @classmethod
    def fit(cls, whole: Floats, best_region: Floats, most: float) -> Self:
        """Regions count as far as they lead the whole in the clearest finds, up to `most`.

        No part of a photo of the Taj Mahal looks more like it than the whole does. There, regions
        would only add their noise.
        """
        gains = best_region - whole
        lift = float(np.median(gains))
        count = min(max(round(_CLEAREST_SHARE * len(whole)), _FEWEST_CLEAREST), _MOST_CLEAREST)
        lead = (gains[highest(whole + best_region, count)].mean() - lift) / max(whole.std(), 1e-9)
        return cls(
            most * float(np.interp(lead, [_FILLS_THE_FRAME, _IS_A_PART], [_LEAST_SHARE, 1])), lift
        )

    def __call__(self, whole: Floats, best_region: Floats) -> Floats:
        return (1 - self.share) * whole + self.share * (best_region - self.lift)


def match_regions(
    regions: RegionRows, directions: Floats, frames: Ints | None = None
) -> list[Arrays]:
    """For each of the names (k, d), in one pass. No name's result depends on the others.

    Each has the `best` match in every frame and the number of its region, `place`; and the numbers
    and matches of all the regions that match clearly enough to count against other names.
    With `frames`, those alone are read and numbered.
    """
    frames = np.arange(len(regions.counts)) if frames is None else frames
    number_type = np.int32 if len(CELLS) * regions.counts.sum() < 2**31 else np.int64
    best = np.empty((len(directions), len(frames)), dtype=np.float32)
    places = np.empty(best.shape, dtype=number_type)
    clear: list[list[tuple[Floats, Floats]]] = [[] for _ in directions]
    first_frame = first_region = 0
    for block in in_blocks(regions, frames):
        own = slice(first_frame, first_frame + len(block))
        for start in range(0, len(directions), _NAMES_A_PRODUCT):
            names = slice(start, start + _NAMES_A_PRODUCT)
            matches = block.products(directions[names].T)
            rows = block.best(matches)
            best[names, own] = np.take_along_axis(matches, rows, axis=0).T
            places[names, own] = first_region + rows.T
            rows, columns = np.nonzero(matches > FITTED.names.rival_from)
            for column, found in enumerate(clear[names]):
                own_rows = rows[columns == column]
                numbers = (first_region + own_rows).astype(number_type)
                found.append((numbers, matches[own_rows, column]))
        first_frame, first_region = own.stop, first_region + len(block.frames)
    return [
        {
            "best": best[name],
            "place": places[name],
            "clear_places": np.concatenate([rows for rows, _ in found]),
            "clear_matches": np.concatenate([matches for _, matches in found]),
        }
        for name, found in enumerate(clear)
    ]


@dataclass(frozen=True)
class NamesInRegions:
    """Some of a study's names in the regions of one space.

    Attributes:
        matched: What `match_regions` gives for each, by its number.
        clearest: (regions,) The best match of any, or the least that counts as a rival.
    """

    regions: RegionRows
    matched: Mapping[int, Arrays]
    clearest: Floats

    @classmethod
    def of(cls, regions: RegionRows, matched: Mapping[int, Arrays]) -> Self:
        count = len(CELLS) * int(regions.counts.sum())
        clearest = np.full(count, FITTED.names.rival_from, dtype=np.float32)
        for name in matched.values():
            places = name["clear_places"]
            clearest[places] = np.maximum(clearest[places], name["clear_matches"])
        return cls(regions, matched, clearest)

    def at_the_best(self, concept: int) -> tuple[Floats, Floats]:
        """(frames,) A name's match in its best region, and the clearest of any name there."""
        return self.matched[concept]["best"], self.clearest[self.matched[concept]["place"]]
