"""The photos that a study has now, set against those that it had at its last run."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.formats.feature_table import read_ids
from search_or_label.layout import Layout
from search_or_label.library.moves import follow_files
from search_or_label.library.scanning import (
    Scan,
    exclusion,
    left_out_notices,
    require_folder,
    scan_folder,
    unreachable_notice,
)
from search_or_label.library.shards import (
    FIRST_SAMPLE,
    assign_shards,
    fair_sample,
    is_decoded,
    next_shard,
    read_digests,
)
from search_or_label.settings.concepts import BACKGROUND, Concept, name_key
from search_or_label.settings.study import StudyConfig, SyntheticCollection
from search_or_label.settings.web import FlickrCollection
from search_or_label.web.collection import PHOTOS
from search_or_label.workflow.plan import Listing, read_listings

# With nothing to decode, a job does this many times as many rows in the same time.
_ROWS_FOR_A_PHOTO = 20


class Library:
    """Photos on a drive that is away stay in the study, so that nothing made of them is lost.

    Attributes:
        folder: Where the photos lie, unless they are known only by their features.
        images: The ids of those that every space can describe, sorted.
        earlier: The shards of the last plan.
        files_before: The photos in those shards.
        out_of_reach: Those of them that a drive or folder hides for now. They are in `scan`.
        unchanged: Today's id for each of them whose file has the same content.
    """

    def __init__(self, layout: Layout, config: StudyConfig) -> None:
        self._layout, self._config = layout, config
        self.earlier = read_listings(layout)
        self.files_before = {
            image: file
            for listing in self.earlier.values()
            for image, file in listing.files.items()
        }
        self.scan, self.out_of_reach, self.unchanged = Scan(), set[str](), dict[str, str]()
        given = _photos_folder(config)
        self.folder = given and layout.root / given
        if given:
            self._scan(given)
        self.images = self._described()

    @cached_property
    def carried(self) -> dict[str, str]:
        """Each earlier shard whose photos have partly changed, left or been renamed, and its heir.

        What was made of its `unchanged` photos is copied to the heir, and the others count as new.
        """
        present, heirs = set(self.images), dict[str, str]()
        for name, listing in self.earlier.items():
            images = listing.images
            is_intact = [self.unchanged.get(i) for i in images if i in present] == images
            can_be_copied = self.out_of_reach.isdisjoint(images) and is_decoded(self._layout, name)
            if self.folder and can_be_copied and not is_intact:
                heirs[name] = next_shard([*self.earlier, *heirs.values()])
        return heirs

    @cached_property
    def shards(self) -> dict[str, list[str]]:
        size = self._config.shard_size * (1 if self.folder else _ROWS_FOR_A_PHOTO)
        is_slow = any(space.model for space in self._config.spaces)
        if is_slow and not self.earlier and len(self.images) > min(size, 2 * FIRST_SAMPLE):
            first = {next_shard(()): fair_sample(self.images, min(size, FIRST_SAMPLE))}
            return assign_shards(first, self.images, size)
        heirs, kept = self.carried, {}
        taken = {
            self.unchanged.get(image, "") for name in heirs for image in self.earlier[name].images
        }
        for name, listing in self.earlier.items():
            if name in heirs:
                kept[heirs[name]] = [
                    self.unchanged[i] for i in listing.images if i in self.unchanged
                ]
            else:
                kept[name] = [image for image in listing.images if image not in taken]
        known = set(self.images) & (self.files_before.keys() | taken)
        with_edited = assign_shards(kept, known, size, after=[*self.earlier, *kept])
        return assign_shards(with_edited, self.images, size, after=[*self.earlier, *kept])

    def _holds_edits(self, shard: str) -> bool:
        source = {heir: name for name, heir in self.carried.items()}.get(shard, shard)
        earlier = self.earlier.get(source)
        return earlier.edited if earlier else self.shards[shard][0] in self.files_before

    @property
    def batches(self) -> dict[str, list[str]]:
        """The shards of photos that were added together."""
        return {name: own for name, own in self.shards.items() if not self._holds_edits(name)}

    @cached_property
    def gone(self) -> list[str]:
        """The photos of the last plan that are not there, renamed, or left out by a setting."""
        photos, excluded = self.scan.photos, exclusion(self._config.exclude)
        stamps = {file.stamp for image, file in photos.items() if image not in self.files_before}
        return [
            image
            for image, file in self.files_before.items()
            if not (image in photos or image in self.unchanged or file.stamp in stamps)
            and not (image in self.scan.skipped or excluded.match(image))
        ]

    def listings(self) -> dict[str, Listing]:
        """A change to a shard waits until all of it is in reach."""
        return {
            name: replace(listing_of(images, self.scan), edited=self._holds_edits(name))
            if self.out_of_reach.isdisjoint(images)
            else self.earlier[name]
            for name, images in self.shards.items()
        }

    def notices(self) -> list[str]:
        notices = left_out_notices(self.scan)
        if self.out_of_reach:
            notices.append(
                f"{len(self.out_of_reach):,} photos are out of reach, such as "
                f"'{min(self.out_of_reach)}'. Is a drive not connected? Their labels, features and "
                "tags are kept. If they are gone for good, remove the link or the empty folder."
            )
        return notices if self.out_of_reach else notices + unreachable_notice(self.scan)

    def path_on_disk(self, image: str) -> str:
        """The path below the photos folder, which differs from the id in how accents are stored."""
        if (file := self.scan.photos.get(image) or self.scan.sidecars.get(image)) and self.folder:
            return (self._layout.root / file.path).relative_to(self.folder).as_posix()
        return image

    def _scan(self, folder: Path) -> None:
        layout, web = self._layout, self._config.web
        place = layout.root / folder
        is_away = self.files_before and place.is_symlink() and not place.exists()
        if not is_away:
            require_folder(place, "photos")
        # With `photos: .` the study's own folders lie inside the collection, and are no part of it.
        own = [layout.results, layout.downloads]
        own += [layout.root / web.folder] if web and web.folder else []
        if not is_away:
            exclude, videos = self._config.exclude, self._config.videos
            self.scan = scan_folder(folder, own, layout.root, exclude=exclude, videos=videos)
        scan = self.scan
        digests = partial(read_digests, layout, self.earlier)
        self.unchanged = follow_files(self.files_before, scan.photos, layout.root, digests)
        for shard in self.earlier:
            self._forget_misread(shard)
        for image in self.gone:
            file = self.files_before[image]
            if file.path.startswith(f"{folder}/") and is_out_of_reach(layout.root / file.path):
                self.out_of_reach.add(image)
                scan.photos[image] = file
        self.gone = [image for image in self.gone if image not in self.out_of_reach]
        if not scan.photos:
            example = "".join(f" ('{name}': {why})" for name, why in list(scan.skipped.items())[:1])
            cures = "".join(f" {notice}" for notice in left_out_notices(scan))
            raise StudyError(f"{layout.root / folder}: holds no photos{example}.{cures}")

    def _forget_misread(self, shard: str) -> None:
        """Shards without digests were made by a decoder that read some kinds of TIFF wrongly."""
        tiffs = [i for i in self.earlier[shard].images if i.lower().endswith((".tif", ".tiff"))]
        digests = read_digests(self._layout, [shard]) if tiffs else {}
        for image in tiffs:
            if digests.get(image) == "":
                self.unchanged.pop(image, None)

    def _described(self) -> list[str]:
        files = [space.file for space in self._config.spaces if space.file]
        described = {file: set(read_ids(self._layout.root / file)) for file in files}
        images = set(self.scan.photos) if self.folder else set().union(*described.values())
        for file, ids in described.items():
            if images.isdisjoint(ids):
                raise StudyError(
                    f"{file}: no row matches a photo. It has '{min(ids)}', "
                    f"while the photos have ids such as '{min(images)}'."
                )
            self.scan.skipped |= dict.fromkeys(images - ids, f"has no row in {file}")
            images &= ids
        return sorted(images)


def is_out_of_reach(path: Path) -> bool:
    """Whether a missing file lies behind a dead link, a closed folder or an empty mount point."""
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    try:
        with os.scandir(nearest) as entries:
            return all(entry.name.startswith(".") for entry in entries)
    except OSError as error:
        return not isinstance(error, NotADirectoryError)


def listing_of(images: list[str], scan: Scan) -> Listing:
    files = [scan.photos[image] for image in images] if scan.photos else []
    return Listing(images, [file.path for file in files], [file.stamp for file in files])


def web_subfolders(folder: Path) -> list[str]:
    require_folder(folder, "web.folder")
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return [path.name for path in entries if path.is_dir() or not path.exists()]


def scan_web_folder(root: Path, folder: Path, concepts: Sequence[Concept]) -> dict[str, Scan]:
    """Return the files of each concept and of the background, by key. An id starts with `web/`."""
    key_of = {name: concept.key for concept in concepts for name in concept.label_keys}
    key_of[BACKGROUND] = BACKGROUND
    scans = {key: Scan() for key in key_of.values()}
    for name in web_subfolders(root / folder):
        if key := key_of.get(name_key(name)):
            # A link to a drive that is away stops here, before its features could be dropped.
            found, prefix = scan_folder(folder / name, root=root), f"web/{name}/"
            scans[key].photos |= {prefix + image: file for image, file in found.photos.items()}
            scans[key].skipped |= {prefix + image: why for image, why in found.skipped.items()}
    return scans


def web_listing(scan: Scan) -> Listing:
    return listing_of(sorted(scan.photos, key=_by_number), scan)


def _by_number(name: str) -> tuple[str, str]:
    """Files are often named by rank, and 2.jpg comes before 10.jpg."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name


def _photos_folder(config: StudyConfig) -> Path | None:
    if isinstance(config.photos, SyntheticCollection):
        return Layout().demo / "photos"
    if isinstance(config.photos, FlickrCollection):
        return Layout().flickr_collection / PHOTOS
    return config.photos
