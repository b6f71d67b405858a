"""Finding the photo that an earlier answer was about."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from posixpath import dirname

import numpy as np

from search_or_label.arrays import Bools, Ints
from search_or_label.formats.media import are_twins, shot_of
from search_or_label.library.frames import NO_PHOTO
from search_or_label.library.groups import first_of_linked


class PhotoFinder:
    """Finds a photo by its id and its pixels, wherever it has moved since.

    `bursts` gives each photo the number of its burst's first, which is its own if it is in none.
    """

    def __init__(
        self, images: Iterable[str], hashes: Iterable[str] | None = None, bursts: Ints | None = None
    ) -> None:
        self.places = {image: place for place, image in enumerate(images)}
        self._hashes = [""] * len(self.places) if hashes is None else list(hashes)
        self._bursts = bursts

    def __len__(self) -> int:
        return len(self.places)

    def mask(self, images: Iterable[str]) -> Bools:
        """Mark these photos, going by their ids alone."""
        marked = np.zeros(len(self), dtype=bool)
        marked[[self.places[image] for image in images if image in self.places]] = True
        return marked

    def with_copies(self, marked: Bools) -> Bools:
        """Mark the exact copies of the marked photos too."""
        pictures = np.zeros(len(self), dtype=bool)
        pictures[self.firsts[marked]] = True
        return pictures[self.firsts]

    @cached_property
    def firsts(self) -> Ints:
        """(photos,) The first photo with the very same pixels, which may be itself."""
        first_with = self._first_with
        firsts = (first_with.get(pixels, place) for place, pixels in enumerate(self._hashes))
        return np.fromiter(firsts, dtype=int, count=len(self))

    @cached_property
    def stacks(self) -> Ints:
        """(photos,) The first photo of each one's exact copies and burst, which may be itself."""
        if self._bursts is None:
            return self.firsts
        photos = np.tile(np.arange(len(self)), 2)
        return first_of_linked(len(self), photos, np.append(self.firsts, self._bursts))

    @cached_property
    def stack_sizes(self) -> Ints | None:
        """(photos,) How many are in each one's stack, unless every photo is alone."""
        sizes = np.bincount(self.stacks).astype(np.int32)
        return sizes[self.stacks] if sizes.max(initial=1) > 1 else None

    @cached_property
    def repeats(self) -> Bools:
        """The photos that nobody need be asked about, as an earlier one is the same."""
        return self.firsts != np.arange(len(self))

    def has_pixels(self, place: int, pixels: str) -> bool:
        """Whether the photo at this place is that picture, as far as can be told."""
        return not pixels or self._hashes[place] == pixels

    def find(self, image: str, pixels: str) -> int:
        """Return its place, or `NO_PHOTO` if it is gone.

        The pixels outrank the name, as files may have swapped names. If they are nowhere, the
        photo was edited or saved again, and the name decides.
        """
        named = self.places[image] if image in self.places else self._twin(image)
        if named != NO_PHOTO and self.has_pixels(named, pixels):
            return named
        return self._first_with.get(pixels, named)

    def locate(self, photos: Sequence[tuple[str, str]], strangers: Collection[str] = ()) -> Ints:
        """As `find`, for all the (id, hash) pairs that people have judged.

        But a name that another picture has taken decides nothing. That shows in two ways: the
        picture now under the name was judged under another, or several judged pictures in the
        folder have lost their names so, as in a renumbering. Nor does a name among the `strangers`
        pass to its raw file's or its JPEG's.
        """
        places = np.array([self.find(*photo) for photo in photos], dtype=int)
        for row, (image, pixels) in enumerate(photos if strangers else ()):
            if image not in self.places and shot_of(image) in strangers:
                places[row] = self._first_with.get(pixels, NO_PHOTO)
        displaced = {row: photo for row, photo in enumerate(photos) if self._holds_another(*photo)}
        if not displaced:
            return places
        judged, judged_pictures = set(photos), {pixels for _, pixels in photos}
        renamed_in = Counter(
            dirname(image) for image, pixels in displaced.values() if pixels in self._first_with
        )
        for row, (image, pixels) in displaced.items():
            occupant = self._hashes[self.places[image]]
            was_judged_elsewhere = occupant in judged_pictures and (image, occupant) not in judged
            is_taken = was_judged_elsewhere or renamed_in[dirname(image)] > 1
            if is_taken and pixels not in self._first_with:
                places[row] = NO_PHOTO
        return places

    def _twin(self, image: str) -> int:
        """A raw file's JPEG may have come or gone since, and has given the shot another id."""
        twins = self._shots.get(shot_of(image), [])
        return next((self.places[twin] for twin in twins if are_twins(image, twin)), NO_PHOTO)

    def _holds_another(self, image: str, pixels: str) -> bool:
        place = self.places.get(image)
        return bool(pixels) and place is not None and self._hashes[place] not in ("", pixels)

    @cached_property
    def _shots(self) -> dict[str, list[str]]:
        shots = defaultdict(list)
        for image in self.places:
            shots[shot_of(image)].append(image)
        return shots

    @cached_property
    def _first_with(self) -> dict[str, int]:
        places = dict(zip(reversed(self._hashes), reversed(range(len(self))), strict=True))
        places.pop("", None)
        return places
