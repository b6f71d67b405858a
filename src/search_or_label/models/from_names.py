"""What a concept's name alone says of each photo, and of how many photos show it.

A cosine with a name means little by itself, as some photos are close to every word. A *match* is
that cosine less the photo's mean cosine with everyday words, in hundredths. It is about 0 for a
name that has nothing to do with the photo, and about 12 for one that names its subject. Where
another of the study's names matches clearly and better, the difference is held against a name.
In a space that has regions, a photo's match is pooled with that of its best region.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from search_or_label.arrays import Bools, Floats, Ints, Keys, Rows
from search_or_label.cache import digest
from search_or_label.models.evidence import Scores
from search_or_label.models.fitted import FITTED
from search_or_label.models.names_in_regions import NamesInRegions, Pooling, share_of_the_best
from search_or_label.ranking import normalisation
from search_or_label.sampling import sample

RIVALS = "zero_shot.rivals"
"""The directions of the sighted names, which concepts share. Only new photos need them."""

LIKENESS = "zero_shot.likeness"
"""`Names.likeness` to each of the `RIVALS`. Only a name from a long list has it."""

NOT_FOUND_FROM = 1.0
"""The `absence` from which on a name is taken to see nothing of its concept."""

LONE_FINDS_UP_TO = 200
"""Among more photos than this, a term of a long list that is on one alone is likelier a mistake."""

_ROWS_A_PRODUCT = 8192
_SAMPLED_PHOTOS = 2000
_A_FEW_NAMES, _SHARE_OF_A_SYNONYM = 3, 0.2
"""A name that itself wins that share of the photos is one of their subjects."""
_MOST_ABSENCE = 5.0
"""No name is surer than this that its concept is missing, so that one find can outweigh it."""
_TELLING_RANGE = 5.0
"""A name whose top lies so far above its median is trusted in full."""
_LEAST_CREDIT = 0.02
"""With nothing else to go by, even the poorest name must rank the photos."""
_LUCK_AT_THE_TOP = 1.0
"""With so many more chances, the best regions of a name that is in no photo match this much better
than its best whole photos. Taking it off keeps one scale for spaces with regions and without."""
_TOP_SHARE, _FEWEST_AT_THE_TOP, _MOST_AT_THE_TOP = 0.005, 3, 40
"""A name's top is the match of the photo at that depth, so that no single photo decides it."""
_ALIKE, _LOOKALIKE_FROM, _LOOKALIKE_WEIGHT = 0.55, 6.5, 1.2
"""See `lost_to_lookalikes`. Names whose directions have that cosine are wholly alike."""
_LEAST_LISTED_TOP, _LISTED_GAP = 8.5, 4.0
"""A name from a long list is expected only on the photos that come so near to its best ones."""
_LOST = 0.1
"""Or, if it fits all photos, on those where it loses less than this to lookalikes."""


@dataclass(frozen=True)
class Names:
    """The study's names in a space that embeds text.

    Attributes:
        vectors: One for each concept, and then one for each of `bystanders`.
        everyday: (words, d) Those of everyday words. Without any, there is no absolute scale.
        listed: The numbers of those that come from a long list.
        parents: Pairs of a concept and what it is a kind of.
        kept: Those of `listed` that somebody has picked from it, and so need no sighting.
        typed: Those of `listed` that somebody has typed. If one fits all photos it is taken at its
            word, as no tree says that the names which match better are its kinds.
        bystanders: The keys of that list's other terms. They are rivals, and no concepts.
    """

    vectors: Sequence[Floats]
    everyday: Floats | None = None
    listed: frozenset[int] = frozenset()
    parents: Sequence[Sequence[int]] = ()
    kept: frozenset[int] = frozenset()
    bystanders: Sequence[str] = ()
    typed: frozenset[int] = frozenset()

    def among(self, concepts: Sequence[int]) -> "Names":
        """Only these, as if somebody had typed them."""
        return Names([self.vectors[concept] for concept in concepts], self.everyday)

    @cached_property
    def directions(self) -> Floats:
        """(concepts, d) Their products with a photo's unit vector are its matches."""
        return self.towards(np.array(self.vectors))

    @cached_property
    def digest(self) -> str:
        return digest([self.directions, [self.parents, self.typed] if self.listed else ()])

    def likeness(self, concept: int, others: Bools) -> Floats:
        """How far each of the `others` is another reading of what this name sees, from 0 to 1.

        A parent and its kinds are none: a photo shows both.
        """
        likeness = (self._units[others] @ self._units[concept] / _ALIKE).clip(0, 1)
        return np.where(np.isin(np.flatnonzero(others), self._kin[concept]), 0, likeness)

    @cached_property
    def _units(self) -> Floats:
        return self.directions / np.linalg.norm(self.directions, axis=1, keepdims=True)

    @cached_property
    def _kin(self) -> list[list[int]]:
        parent_of = {pair[0]: pair[1] for pair in self.parents}
        kin = [[concept] for concept in range(len(self.vectors))]
        for concept in parent_of:
            above = concept
            while above in parent_of:
                kin[above := parent_of[above]].append(concept)
                kin[concept].append(above)
        return kin

    def towards(self, vectors: Floats) -> Floats:
        return vectors if self.everyday is None else 100 * (vectors - self.everyday.mean(axis=0))


class NameReading(NamedTuple):
    """Where a name's matches lie in the collection.

    Attributes:
        usual, top: The median of the whole photos, and the match of one of the best few photos.
        stands_out: How far that top, or that of the whole photos, lies above the median.
        spread: Their standard deviation.
        clear: The share of the photos that match clearly.
        near_the_best: The share of those that match nearly as well as the very best.
        beyond_doubt: The share of those that match so well that one alone would prove the concept.
        everyday_range: How far the top of an everyday word lies above its median here.
        is_outshone: As `Rivals.outshine` says.
        most: The largest share of the photos that it can be expected on, if it is from a long list.
    """

    usual: float
    top: float
    stands_out: float
    spread: float
    clear: float
    near_the_best: float
    beyond_doubt: float
    everyday_range: float
    is_outshone: bool
    most: float = 1.0

    @classmethod
    def of(
        cls,
        matches: Floats,
        scores: Floats,
        everyday_range: float,
        is_outshone: bool,
        whole: Floats,
        *,
        is_sighted: bool = False,
    ) -> Self:
        """`scores` are the matches `against_rivals`, and `whole` are those without any regions."""
        fitted, top = FITTED.names, float(_top(matches))
        if is_sighted and len(matches) <= LONE_FINDS_UP_TO:
            top = float(matches.max())
        clear = float(expit(2 * (matches - fitted.present_from)).mean())
        # A name that is sure of some photos gives the same to all that it means. One that is not
        # may be on small things in the background, whose matches trail off.
        best = float(np.sort(scores)[-_FEWEST_AT_THE_TOP:].mean())
        near = float(np.mean(scores >= best - fitted.gap - max(fitted.sure_from - best, 0)))
        usual, spread = float(np.median(whole)), float(matches.std())
        sure = float(np.mean(scores >= fitted.sure_from - fitted.gap / 2))
        stands_out = max(top, float(_top(whole))) - usual
        return cls(usual, top, stands_out, spread, clear, near, sure, everyday_range, is_outshone)

    def as_listed(self, scores: Floats, lost: Floats) -> Self:
        """For a name from a long list, which has `lost_to_lookalikes`."""
        count = max(round(_TOP_SHARE * len(scores)), 1)
        top = max(np.partition(scores, -count)[-count:].mean(), _LEAST_LISTED_TOP)
        may_show = lost < _LOST if self.fits_all else scores >= top - _LISTED_GAP
        return self._replace(most=max(may_show.sum(), 0.5) / len(scores))

    @property
    def absence(self) -> float:
        """The log-odds by which it is less likely to be there than a name that finds some."""
        if self._is_flat and not self.fits_all:
            return _MOST_ABSENCE
        return 0.0 if self.is_rare else self._shortfall

    @property
    def is_rare(self) -> bool:
        """Whether it is beyond doubt in some photos, which are too few to show in its top."""
        return self.beyond_doubt > 0 and self._shortfall >= NOT_FOUND_FROM

    @property
    def _shortfall(self) -> float:
        fitted = FITTED.names
        too_low = max(fitted.present_from - self.top, 0)
        too_few = max(np.log(_TOP_SHARE / (self.clear + 1e-9)), 0)
        return min(fitted.absence * (too_low + too_few / 2), _MOST_ABSENCE)

    @property
    def is_not_found(self) -> bool:
        return self.absence >= NOT_FOUND_FROM

    @property
    def credit(self) -> float:
        """How far its ranking is to be trusted, up to 1. Small differences are mostly noise."""
        if self.is_rare:
            return 1.0
        contrast = min(self.stands_out / _TELLING_RANGE, 1)
        return max(contrast**2 / (1 + self.absence**2 / 2), _LEAST_CREDIT)

    @property
    def fits_all(self) -> bool:
        return self._is_flat and not self.is_outshone

    @property
    def _is_flat(self) -> bool:
        """Whether the middle photo matches well, and none stands out from it."""
        fitted = FITTED.names
        # Where even the middle photo matches clearly, the best may match far better.
        widest = max(fitted.flat_within, self.everyday_range)
        widest += max(self.usual - fitted.present_from, 0)
        return self.usual >= fitted.everywhere_from and self.stands_out <= widest


class Rivals(NamedTuple):
    """What the sighted names together make of the photos.

    Attributes:
        clearest: (photos,) The best match of any name, or the least that counts as a rival.
        shares: (concepts,) The share of the photos of which each name has that match.
        winners, winning: (photos,) Which of them matches best, and how well.
    """

    clearest: Floats
    shares: Floats
    winners: Ints
    winning: Floats

    @classmethod
    def of(cls, photos: Rows, names: Names, sighted: Bools) -> Self:
        winners, winning = np.zeros(len(photos), int), np.full(len(photos), -np.inf, np.float32)
        shares, rival_from = np.zeros(len(names.vectors)), np.float32(FITTED.names.rival_from)
        if names.everyday is None or not sighted.any():
            return cls(winning, shares, winners, winning)
        for block, matches in match_in_blocks(photos, names.directions[sighted]):
            winners[block], winning[block] = matches.argmax(axis=0), matches.max(axis=0)
        shares[sighted] = np.bincount(winners, winning > rival_from, sighted.sum()) / len(photos)
        return cls(np.maximum(winning, rival_from), shares, winners, winning)

    def outshine(self, concept: int) -> bool:
        """Whether a few other names have most photos, as in those of one outing or one product.

        Whatever resembles their subjects then matches all photos well, and is in none.
        """
        others = np.sort(np.delete(self.shares, concept))[-_A_FEW_NAMES:].sum()
        return bool(others > 0.5 and self.shares[concept] < _SHARE_OF_A_SYNONYM)


def against_rivals(matches: Floats, clearest: Floats, rival_from: float) -> Floats:
    return matches - np.maximum(clearest - np.maximum(matches, rival_from), 0)


def lost_to_lookalikes(matches: Floats, winning: Floats, likeness: Floats) -> Floats:
    """What a name from a long list loses where a like one matches the photo better.

    Such a list has most of the things that could be mistaken for each other. A photo that matches
    `mosque` better than `synagogue` shows no synagogue, but one that matches `lawn` better may.
    """
    lead = np.maximum(winning - np.maximum(matches, _LOOKALIKE_FROM), 0)
    return (_LOOKALIKE_WEIGHT * likeness * lead).astype(np.float32)


def train_zero_shot(
    photos: Rows,
    keys: Keys,
    names: Names,
    concepts: Sequence[int],
    rivals: Rivals,
    sighted: Bools,
    in_regions: NamesInRegions | None = None,
) -> list[Scores]:
    """Score photos (n, d) by nothing but each of these concepts' names, in one product."""
    directions, rival_from = names.directions[list(concepts)], FITTED.names.rival_from
    all_matches = np.empty((len(concepts), len(photos)), dtype=np.float32)
    for block, matches in match_in_blocks(photos, directions):
        all_matches[:, block] = matches
    everyday_range, parts = _everyday_range(photos, keys, names), []
    for concept, direction, matches in zip(concepts, directions, all_matches, strict=True):
        pooled, scores, part = matches, against_rivals(matches, rivals.clearest, rival_from), {}
        if in_regions:
            best, clearest = in_regions.at_the_best(concept)
            pooling = Pooling.fit(matches, best, share_of_the_best(in_regions.regions))
            pooling = pooling._replace(lift=pooling.lift + _LUCK_AT_THE_TOP)
            pooled = pooling(matches, best)
            scores = pooling(scores, against_rivals(best, clearest, rival_from))
            part["zero_shot.regions"] = np.array(pooling)
        is_listed = concept in names.listed and bool(sighted.any())
        is_outshone = rivals.outshine(concept)
        if concept in names.typed and everyday_range is not None:
            alone = NameReading.of(pooled, scores, everyday_range, is_outshone, matches)
            is_listed &= not alone.fits_all
        if is_listed:
            part[LIKENESS] = likeness = names.likeness(concept, sighted)
            lost = lost_to_lookalikes(matches, rivals.winning, likeness[rivals.winners])
            scores = scores - lost
        if everyday_range is not None:
            reading = NameReading.of(
                pooled, scores, everyday_range, is_outshone, matches, is_sighted=is_listed
            )
            reading = reading.as_listed(scores, lost) if is_listed else reading
            part["zero_shot.reading"] = np.array(reading)
            part["zero_shot.rival_from"] = np.array(rival_from)
        mean, factor = normalisation(scores)
        # The matches are not needed again, and a thousand concepts should not hold both.
        matches[:] = (scores - mean) * factor
        part |= {"zero_shot": matches, "zero_shot.direction": direction}
        parts.append(part | {"zero_shot.normalisation": np.array([mean, factor])})
    return parts


def read_name(spaces: Sequence[Scores]) -> NameReading | None:
    """By the first space that has an absolute scale."""
    readings = (space.get("zero_shot.reading") for space in spaces)
    return next((NameReading(*row.tolist()) for row in readings if row is not None), None)


def match_of_pictures(spaces: Sequence[Scores]) -> float | None:
    """The name's mean match with the concept's examples, or else with its web images."""
    both = (space for space in spaces if {"zero_shot.reading", "search_centre"} <= space.keys())
    return next((float(s["zero_shot.direction"] @ s["search_centre"]) for s in both), None)


def lift_of_pictures(spaces: Sequence[Scores]) -> float | None:
    """The same in standard deviations above the collection's mean."""
    for space in spaces:
        if {"zero_shot", "search_centre"} <= space.keys():
            mean, factor = space["zero_shot.normalisation"].tolist()
            return float((space["zero_shot.direction"] @ space["search_centre"] - mean) * factor)
    return None


def match_in_blocks(
    photos: Rows, directions: Floats, precision: type[np.floating] = np.float64
) -> Iterator[tuple[slice, Floats]]:
    """Yield (names, photos of a block).

    In single precision, a name's matches depend on which others are in the product.
    """
    for start in range(0, len(photos), _ROWS_A_PRODUCT):
        block = slice(start, start + _ROWS_A_PRODUCT)
        features = photos[np.arange(len(photos))[block]].astype(precision)
        lengths = np.sqrt(np.einsum("ij,ij->i", features, features))
        yield block, (directions @ features.T / lengths).astype(np.float32, copy=False)


def _everyday_range(photos: Rows, keys: Keys, names: Names) -> float | None:
    if names.everyday is None:
        return None
    sampled = photos[sample(np.ones(len(keys), dtype=bool), keys, _SAMPLED_PHOTOS)]
    ((_, matches),) = match_in_blocks(sampled, names.towards(names.everyday))
    return float(np.median(_top(matches) - np.median(matches, axis=1)))


def _top(matches: Floats) -> Floats:
    """Along the last axis."""
    photos = matches.shape[-1]
    depth = min(max(round(_TOP_SHARE * photos), _FEWEST_AT_THE_TOP), _MOST_AT_THE_TOP)
    # Among a few dozen photos, a concept may well be on a single one.
    depth = min(depth, 1 + photos // 100)
    return np.partition(matches, photos - depth, axis=-1)[..., photos - depth]
