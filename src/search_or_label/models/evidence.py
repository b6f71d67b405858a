"""What a learner is given for one concept."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from search_or_label.arrays import NOT_JUDGED, Bools, Floats, Ints, Keys, Rows, States
from search_or_label.library.boxes import Box, BoxedAnswers
from search_or_label.library.frames import Frames
from search_or_label.sampling import FEWEST_EXAMPLES, keys_of

MODELS = ("search", "tag", "annotation", "zero_shot")
"""The models that learn from one source alone."""

FREE_MODELS = ("search", "tag", "zero_shot")
"""Those that cost no labour."""

Scores = dict[str, Floats]
"""Named scores. One that cannot be made is left out."""


@dataclass(frozen=True)
class Evidence:
    """What is known about each of the collection's n photos, for one concept."""

    keys: Keys
    """Duplicate photos share a key, and so a fold."""
    labels: States
    tagged: Bools
    """Whether the photo carries a rough tag that stands for the concept."""
    machines: Sequence[Floats] = ()
    """Each machine's probability that the photo shows it, and NaN where it gave none."""
    weights: Floats | None = None
    """The log-odds that each photo's answers add, if the labels are not taken as certain."""
    handpicked: Bools | None = None
    """The labels whose photos were chosen for what they show, if there are any."""
    boxes: BoxedAnswers = field(default_factory=BoxedAnswers)
    """For the labels that are about a part of their photo, which part."""
    owners: Ints | None = None
    """Where the entries are frames and some are of one clip, the photo of each."""

    @classmethod
    def blank(cls, keys: Keys) -> "Evidence":
        """No labels and no tags."""
        return cls(keys, np.full(len(keys), NOT_JUDGED, np.int8), np.zeros(len(keys), bool))

    def among(self, rows: Ints) -> "Evidence":
        machines = [said[rows] for said in self.machines]
        return Evidence(self.keys[rows], self.labels[rows], self.tagged[rows], machines)

    def by_frame(self, frames: Frames) -> "Evidence":
        """From an entry for each photo to one for each frame."""
        boxed = self.boxes.among(frames.described[self.boxes.rows])
        boxed_frames = np.array(list(map(frames.near, boxed.rows, boxed.boxes[:, 4])), dtype=int)
        return Evidence(
            frames.keys,
            frames.spread(self.labels, NOT_JUDGED),
            frames.spread(self.tagged, False),
            [frames.spread(said, np.nan) for said in self.machines],
            handpicked=None if self.handpicked is None else frames.spread(self.handpicked, False),
            boxes=boxed._replace(rows=boxed_frames),
            owners=frames.photos if frames.has_clips else None,
        )

    @cached_property
    def sampled(self) -> "Evidence":
        """Without the handpicked labels."""
        if self.handpicked is None:
            return self
        labels = np.where(self.handpicked, NOT_JUDGED, self.labels).astype(np.int8)
        return replace(self, labels=labels, handpicked=None)

    @property
    def handpicked_labels(self) -> States:
        """Those alone."""
        picked = False if self.handpicked is None else self.handpicked
        return np.where(picked, self.labels, NOT_JUDGED).astype(np.int8)

    @property
    def has_small_box(self) -> Bools:
        """The labels that are about too little of their photo to say what it looks like."""
        is_small = [Box.of(box).is_small for box in self.boxes.boxes]
        return np.isin(np.arange(len(self.keys)), self.boxes.rows[np.array(is_small, dtype=bool)])

    @cached_property
    def has_labels(self) -> bool:
        return bool((self.labels != NOT_JUDGED).any())


@dataclass(frozen=True)
class WebImages:
    """Features (m, d) and keys (m,) of a search's results, best rank first."""

    features: Floats
    keys: Keys


@dataclass(frozen=True)
class SpaceView:
    """The collection and one concept's example pictures, as one feature space sees them."""

    photos: Rows
    web: WebImages | None = None
    background: WebImages | None = None
    """Web images of nothing in particular. Without them, the collection's photos stand in."""
    examples: Floats | None = None
    """The user's own pictures, which are among `web` too."""

    def with_examples(self, examples: Floats) -> "SpaceView":
        """Add the user's own examples (m, d) to what a search found, which may be nothing.

        They are repeated until they are enough for a model, and a quarter of all.
        """
        if not len(examples):
            return self
        found = self.web or WebImages(examples[:0], np.zeros(0, np.uint64))
        repeats = -(-max(FEWEST_EXAMPLES, len(found.keys) // 3) // len(examples))
        features = np.tile(examples, (repeats, 1))
        keys = np.append(keys_of(map(str, range(len(features))), seed=0), found.keys)
        web = WebImages(np.vstack([features, found.features]), keys)
        return replace(self, web=web, examples=examples)
