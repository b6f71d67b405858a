"""The files that a study has now, set against those that it had at its last run."""

import errno
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from posixpath import basename

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.files import read_json
from search_or_label.formats.feature_table import read_ids
from search_or_label.formats.media import decoders_digest, kind_of, shot_of
from search_or_label.layout import Layout
from search_or_label.library.moves import file_digest, follow_files
from search_or_label.library.scanning import (
    PhotoFile,
    Scan,
    exclusion,
    left_out_notices,
    require_folder,
    scan_folder,
    unreachable_notice,
)
from search_or_label.library.shards import Listing, is_decoded, read_digests, read_listings
from search_or_label.settings.concepts import BACKGROUND, Concept, name_key
from search_or_label.settings.study import StudyConfig, SyntheticCollection
from search_or_label.settings.web import FlickrCollection

_SYSTEM_ERRORS = tuple(map(os.strerror, errno.errorcode))
"""How a reason ends if the fault was not in the file."""
_WORTH_A_MESSAGE = 2000


class Inventory:
    """A study's photo files, and what has become of those of its last run.

    Photos on a drive that is away stay in the study, so that nothing made of them is lost.

    Attributes:
        folder: Where the photos lie, unless they are known only by their features.
        images: The ids of those that every space can describe, sorted.
        earlier: The shards of the last plan.
        files_before: The photos in those shards.
        out_of_reach: Those of them that a drive or folder hides for now. They are in `scan`.
        unchanged: Today's id for each of them whose file has the same content.
        retried: The files that could not be read, and now perhaps can. They count as changed.
        pairs: For the plan to keep: whether two files of one name are one shot, by their stamps.
    """

    def __init__(
        self, layout: Layout, config: StudyConfig, are_one_shot: Callable[[Path, Path], bool]
    ) -> None:
        self.layout, self.config, self._compare = layout, config, are_one_shot
        self.pairs: dict[str, bool] = {}
        self.earlier = read_listings(layout)
        self.files_before = {
            image: file
            for listing in self.earlier.values()
            for image, file in listing.files.items()
        }
        self.retried: set[str] = set()
        self.scan, self.out_of_reach, self.unchanged = Scan(), set[str](), dict[str, str]()
        given = _photos_folder(config)
        self.folder = given and layout.root / given
        if given:
            self._scan(given)
        self.images = self._described()

    @cached_property
    def gone(self) -> list[str]:
        """The photos of the last plan that are not there, renamed, or left out by a setting."""
        photos, excluded = self.scan.photos, exclusion(self.config.exclude)
        stamps = {file.stamp for image, file in photos.items() if image not in self.files_before}
        return [
            image
            for image, file in self.files_before.items()
            if not (image in photos or image in self.unchanged or file.stamp in stamps)
            and not (image in self.scan.skipped or excluded.match(image))
        ]

    @cached_property
    def strangers(self) -> set[str]:
        """The names that a raw file and an unrelated still share, or did at an earlier run."""
        planned = self.layout.planned_inputs
        earlier = read_json(planned).get("strangers", ()) if planned.exists() else ()
        raws = Counter(shot_of(i) for i in self.scan.photos if kind_of(i) == "camera raw")
        stills = Counter(
            shot_of(i) for i in (self.scan.photos if raws else ()) if kind_of(i) != "video"
        )
        return {*earlier, *(shot for shot in raws if stills[shot] > 1)}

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
            return (self.layout.root / file.path).relative_to(self.folder).as_posix()
        return image

    def renew_colours(self, is_converted: Callable[[Path], bool]) -> list[str]:
        """Count as changed the photos whose colours an earlier release did not convert.

        Each shard is looked through once. Return those that must wait, as they are out of reach.
        """
        noted = self.layout.unconverted
        shards = set(read_json(noted) if noted.exists() else self.earlier) & self.earlier.keys()
        waiting = {s for s in shards if self.out_of_reach.intersection(self.earlier[s].images)}
        images = [
            i for s in shards - waiting for i in self.earlier[s].images if i in self.unchanged
        ]
        if len(images) >= _WORTH_A_MESSAGE:
            print(f"Reading the colour profiles of {len(images):,} photos.", file=sys.stderr)
        paths = [self.layout.root / self.scan.photos[self.unchanged[i]].path for i in images]
        with ThreadPoolExecutor() as pool:
            for image, is_stale in zip(images, pool.map(is_converted, paths), strict=True):
                if is_stale:
                    del self.unchanged[image]
        return sorted(waiting)

    def _are_one_shot(self, still: PhotoFile, other: PhotoFile) -> bool:
        key = " ".join(f"{file.stamp} {basename(file.path)}" for file in (still, other))
        if (answer := self._earlier_pairs.get(key)) is None:
            answer = self._compare(self.layout.root / still.path, self.layout.root / other.path)
        self.pairs[key] = answer
        return answer

    @cached_property
    def _earlier_pairs(self) -> dict[str, bool]:
        is_known = self.layout.pairs.exists() and not self._has_new_decoders
        return read_json(self.layout.pairs) if is_known else {}

    def _scan(self, folder: Path) -> None:
        layout, web = self.layout, self.config.web
        place = layout.root / folder
        is_away = self.files_before and place.is_symlink() and not place.exists()
        if not is_away:
            require_folder(place, "photos")
        # With `photos: .` the study's own folders lie inside the collection, and are no part of it.
        ours = [layout.results, layout.downloads]
        ours += [layout.root / web.folder] if web and web.folder else []
        if not is_away:
            self.scan = scan_folder(
                folder,
                ours,
                layout.root,
                exclude=self.config.exclude,
                videos=self.config.videos,
                are_one_shot=self._are_one_shot,
            )
        scan = self.scan
        digests = partial(read_digests, layout, self.earlier)
        self.unchanged = follow_files(self.files_before, scan.photos, layout.root, digests)
        for shard in self.earlier:
            for image in (*self._misread(shard), *self._worth_another_try(shard)):
                self.unchanged.pop(image, None)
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

    def _misread(self, shard: str) -> list[str]:
        """Shards without digests were made by a decoder that read some kinds of TIFF wrongly."""
        tiffs = [i for i in self.earlier[shard].images if i.lower().endswith((".tif", ".tiff"))]
        digests = read_digests(self.layout, [shard]) if tiffs else {}
        return [image for image in tiffs if digests.get(image) == ""]

    def _worth_another_try(self, shard: str) -> list[str]:
        """The files that could not be read, where a decoder, a drive or a permission has come."""
        if not is_decoded(self.layout, shard):
            return []
        failures = hdf5.read_arrays(self.layout.working_copies(shard), "skipped", "reasons")
        retried = []
        for image, reason in zip(failures["skipped"], failures["reasons"], strict=True):
            if file := self.scan.photos.get(self.unchanged.get(image, "")):
                was_out_of_reach = reason.endswith(_SYSTEM_ERRORS)
                if self._has_new_decoders or (
                    was_out_of_reach and file_digest(self.layout.root / file.path)
                ):
                    retried.append(image)
        self.retried.update(self.unchanged[image] for image in retried)
        return retried

    @cached_property
    def _has_new_decoders(self) -> bool:
        planned = self.layout.digest("decoders")
        return planned.exists() and read_json(planned) != decoders_digest()

    def _described(self) -> list[str]:
        files = [space.file for space in self.config.spaces if space.file]
        described = {file: set(read_ids(self.layout.root / file)) for file in files}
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
    return Listing.of(sorted(scan.photos, key=_by_number), scan)


def _by_number(name: str) -> tuple[str, str]:
    """Files are often named by rank, and 2.jpg comes before 10.jpg."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name


def _photos_folder(config: StudyConfig) -> Path | None:
    if isinstance(config.photos, SyntheticCollection):
        return Layout().demo / "photos"
    if isinstance(config.photos, FlickrCollection):
        return Layout().flickr_photos
    return config.photos
