"""Where in a photo a concept's model sees it, and whether that is too small for a thumbnail."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from search_or_label.arrays import NOT_JUDGED, Bools, Floats, Ints
from search_or_label.features.regions import RegionRows, in_blocks
from search_or_label.library.boxes import Box, overlapping
from search_or_label.models.cross_fitting import WHOLE
from search_or_label.models.evidence import Evidence
from search_or_label.ranking import highest
from search_or_label.sampling import fold_of

_CROP_IN_REGIONS = 3
_CLEAREST_FINDS = 9
_SMALL_FROM = 0.2


@dataclass(frozen=True)
class Pointer:
    """One concept's model, as far as it goes by the regions of one space.

    Attributes:
        directions: (d, VERSIONS) A region's product with one is what it would add to `best`.
        evidence: By frame.
        scores: (frames,) `best`.
    """

    regions: RegionRows
    directions: Floats
    evidence: Evidence
    scores: Floats

    def boxes(self, frames: Ints) -> Floats:
        """(frames, 4) The best region of each, but for those that somebody has denied."""
        best = [
            boxes[
                np.where(self._denied(frame, boxes), scores - np.ptp(scores) - 1, scores).argmax()
            ]
            for frame, boxes, scores in self._each(frames)
        ]
        return np.reshape(best, (-1, 4))

    @cached_property
    def shortfalls(self) -> tuple[Ints, Floats]:
        """The frames in which a crop was denied, and how much lower the rest of each scores."""
        boxed = self.evidence.boxes
        frames = np.unique(boxed.rows[~boxed.present])
        each = self._each(frames)
        return frames, np.array(
            [_loss(scores, self._denied(f, boxes)) for f, boxes, scores in each]
        )

    @property
    def is_small(self) -> bool:
        return self.smallness >= _SMALL_FROM

    @cached_property
    def smallness(self) -> float:
        """The share of their lead that the clearest finds lose when one place is covered up."""
        finds = highest(self.scores, _CLEAREST_FINDS)
        losses = []
        for _, boxes, scores in self._each(finds):
            crop = crop_around(Box.of(boxes[scores.argmax()]))
            losses.append(_loss(scores, overlapping(boxes, np.array(crop[:4]))))
        leads = (self.scores[finds] - np.median(self.scores)).clip(min=1e-6)
        return float(np.median(np.divide(losses, leads)))

    def _each(self, frames: Ints) -> Iterator[tuple[int, Floats, Floats]]:
        """Yield each frame with its regions' boxes and scores, by the version that scores it."""
        is_judged = self.evidence.labels[frames] != NOT_JUDGED
        versions = np.where(is_judged, fold_of(self.evidence.keys[frames]), WHOLE)
        in_turn = zip(frames.tolist(), versions.tolist(), strict=True)
        for block in in_blocks(self.regions, frames):
            scores = block.products(self.directions)
            for place, (frame, version) in zip(range(len(block)), in_turn, strict=False):
                own = block.of_frame(place)
                yield frame, block.boxes[own], scores[own, version]

    def _denied(self, frame: int, boxes: Floats) -> Bools:
        boxed = self.evidence.boxes
        crops = boxed.boxes[(boxed.rows == frame) & ~boxed.present]
        return np.any([np.zeros(len(boxes), bool), *(overlapping(boxes, c) for c in crops)], axis=0)


def crop_around(place: Box) -> Box:
    """A thing can reach beyond its region, and is easier to judge in its setting."""
    return place.resized(_CROP_IN_REGIONS * place.w, _CROP_IN_REGIONS * place.h)


def _loss(scores: Floats, is_covered: Bools) -> float:
    """How much lower the best region is that is not covered. If all are, the worst stands in."""
    return float(scores.max() - scores[~is_covered].max(initial=scores.min()))
