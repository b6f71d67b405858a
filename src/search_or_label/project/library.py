"""The photos that a study has now, set against those that it had at its last run."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.features.precomputed import read_ids
from search_or_label.project.paths import Project
from search_or_label.project.plan import Listing, read_listings
from search_or_label.project.shards import assign_shards
from search_or_label.study.concepts import BACKGROUND, Concept, name_key
from search_or_label.study.config.study import StudyConfig, SyntheticCollection
from search_or_label.study.config.web import FlickrCollection
from search_or_label.study.photos import (
    PhotoFile,
    Scan,
    raw_files_notice,
    require_folder,
    scan_folder,
    unreachable_notice,
)
from search_or_label.web.collection import PHOTOS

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
    """

    def __init__(self, project: Project, config: StudyConfig) -> None:
        self._project, self._config = project, config
        self.earlier = read_listings(project)
        self.files_before = {
            image: file for listing in self.earlier.values() for image, file in _files(listing)
        }
        self.scan, self.out_of_reach = Scan(), set[str]()
        given = _photos_folder(config)
        self.folder = given and project.root / given
        if given:
            self._scan(given)
        self.images = self._described()

    @cached_property
    def shards(self) -> dict[str, list[str]]:
        size = self._config.shard_size * (1 if self.folder else _ROWS_FOR_A_PHOTO)
        earlier = {name: listing.images for name, listing in self.earlier.items()}
        return assign_shards(earlier, self.images, size)

    @cached_property
    def gone(self) -> list[str]:
        """The photos of the last plan that are neither there nor, by their stamps, renamed."""
        stamps = {
            f.stamp for image, f in self.scan.photos.items() if image not in self.files_before
        }
        return [
            image
            for image, file in self.files_before.items()
            if image not in self.scan.photos and file.stamp not in stamps
        ]

    def listings(self) -> dict[str, Listing]:
        """A change to a shard decodes all of it again, so it waits until all of it is in reach."""
        return {
            name: listing_of(images, self.scan)
            if self.out_of_reach.isdisjoint(images)
            else self.earlier[name]
            for name, images in self.shards.items()
        }

    def notices(self) -> list[str]:
        notices = raw_files_notice(self.scan)
        if self.out_of_reach:
            notices.append(
                f"{len(self.out_of_reach):,} photos are out of reach, such as "
                f"'{min(self.out_of_reach)}'. Is a drive not connected? Their labels, features and "
                "tags are kept. If they are gone for good, remove the link or the empty folder."
            )
        return notices if self.out_of_reach else notices + unreachable_notice(self.scan)

    def path_on_disk(self, image: str) -> str:
        """The path below the photos folder, which differs from the id in how accents are stored."""
        if (file := self.scan.photos.get(image)) and self.folder:
            return (self._project.root / file.path).relative_to(self.folder).as_posix()
        return image

    def _scan(self, folder: Path) -> None:
        project, web = self._project, self._config.web
        place = project.root / folder
        is_away = self.files_before and place.is_symlink() and not place.exists()
        if not is_away:
            require_folder(place, "photos")
        # With `photos: .` the study's own folders lie inside the collection, and are no part of it.
        own = [project.results, project.downloads]
        own += [project.root / web.folder] if web and web.folder else []
        scan = self.scan = Scan() if is_away else scan_folder(folder, own, project.root)
        for image in self.gone:
            file = self.files_before[image]
            if file.path.startswith(f"{folder}/") and is_out_of_reach(project.root / file.path):
                self.out_of_reach.add(image)
                scan.photos[image] = file
        self.gone = [image for image in self.gone if image not in self.out_of_reach]
        if not scan.photos:
            example = "".join(f" ('{name}': {why})" for name, why in list(scan.skipped.items())[:1])
            raise StudyError(f"{project.root / folder}: holds no photos{example}.")

    def _described(self) -> list[str]:
        files = [space.file for space in self._config.spaces if space.file]
        described = {file: set(read_ids(self._project.root / file)) for file in files}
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


def _files(listing: Listing) -> Iterator[tuple[str, PhotoFile]]:
    """Nothing, for a collection that is known only by its features."""
    return zip(listing.images, map(PhotoFile, listing.paths, listing.stamps), strict=False)


def _photos_folder(config: StudyConfig) -> Path | None:
    if isinstance(config.photos, SyntheticCollection):
        return Project().demo / "photos"
    if isinstance(config.photos, FlickrCollection):
        return Project().flickr_collection / PHOTOS
    return config.photos
