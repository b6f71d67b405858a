"""The one reader of a study's folder. It follows the files, and keeps what has not changed."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import pandas as pd

from search_or_label import hdf5
from search_or_label.arrays import Arrays
from search_or_label.cache import Cache
from search_or_label.errors import RUN_FIRST, ConflictError, StudyError
from search_or_label.features.cataloguing import catalogue_arrays
from search_or_label.files import read_json, stamp_of
from search_or_label.labels.records import Record, Version
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.library.frames import NO_PHOTO
from search_or_label.library.library import Library
from search_or_label.library.metadata import Amendments
from search_or_label.library.scanning import PhotoFile
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import StudyConfig
from search_or_label.study.collection import Collection
from search_or_label.study.inputs import Inputs
from search_or_label.study.outline import Outline
from search_or_label.study.results import has_outdated_features, not_yet_fetched
from search_or_label.study.snapshot import Snapshot
from search_or_label.study.upgrade import name_released_audit
from search_or_label.study.user_files import UserFiles, named_files
from search_or_label.terminal import enumerated, explain

_PAUSE_FOR_A_LOOK = 20
"""Looking through the photos' folders for changes takes at most a twentieth of the time."""
_UNNOTICED_SECONDS = 0.25
"""But one that is as quick as this may come with every request."""
_FILES_A_LOOK = 1000
"""A file that is saved in place leaves its folder's time alone. Each look checks the next few."""
_MOST_READ_IN_PASSING = 200
"""A page does not wait while more new photos than this are decoded. An export does."""
_MOST_NAMED = 5
_NOT_CATALOGUED = f"The photos have not been catalogued yet. {RUN_FIRST}"

Stamps = dict[str, object]


@dataclass(frozen=True)
class Reading:
    """What the folder held at one moment.

    Attributes:
        files: The user's, unless they could not be read and the last plan stands in for them.
        pending: Says what only a run can bring into the tags.
        unreadable: How many of the photos the last run could not read.
    """

    collection: Collection
    files: UserFiles | None = None
    pending: Sequence[str] = ()
    unreadable: int = 0


class StudyFolder:
    """Gives snapshots of a study as it is now. Safe to share between threads.

    Attributes:
        trouble: Why the latest change of its files could not be taken up.
    """

    def __init__(self, file: Path) -> None:
        self.file, self.layout = file, Layout(file.parent)
        self.trouble: str | None = None
        self.reading: Reading | None = None
        self._cache, self._lock = Cache(self.layout.cache), threading.RLock()
        self._amendments = Amendments(self.layout)
        self._snapshot: Snapshot | None = None
        self._named_files: list[Path] = []
        self._file_stamps: Stamps = {}
        self._folder_stamps: Mapping[str, int] = {}
        self._next_files: Iterator[PhotoFile] = iter(())
        self._files_a_look, self._next_look = 0, 0.0

    def snapshot(self) -> Snapshot:
        """Quick while no file has changed. If one cannot be read, the last good reading stays."""
        with self._lock:
            if self._has_changed():
                self._read_or_keep()
            if self.reading is None:
                raise NoFeaturesError(self.trouble or _NOT_CATALOGUED)
            return self._with_the_store(self.reading.collection)

    def read(self) -> tuple[Snapshot, Reading]:
        """Read every file afresh, as for an export, and raise `StudyError` for any that is bad."""
        with self._lock:
            reading = self._read(in_passing=False)
            return self._with_the_store(reading.collection), reading

    def stamps(self) -> object:
        """Of the user's files and folders as they were last read, and of the last good run."""
        with self._lock:
            files = {name: stamp for name, stamp in self._file_stamps.items() if name != "growth"}
            own = self.layout.root.resolve()
            return files, {
                path: at for path, at in self._folder_stamps.items() if Path(path) != own
            }

    def _with_the_store(self, collection: Collection) -> Snapshot:
        last = self._snapshot
        record = read_record(self.layout, last.record if last else None)
        if last is None or last.collection is not collection or last.record is not record:
            last = self._snapshot = Snapshot(collection, record)
        return last

    def _has_changed(self) -> bool:
        if self._stamp_files() != self._file_stamps:
            return True
        if (start := time.monotonic()) < self._next_look:
            return False
        has_changed = any(_folder_stamp(path) != at for path, at in self._folder_stamps.items())
        has_changed = has_changed or not all(
            map(self._is_as_read, islice(self._next_files, self._files_a_look))
        )
        self._pause_looking(start)
        return has_changed

    def _is_as_read(self, file: PhotoFile) -> bool:
        try:
            return stamp_of(os.path.join(self.layout.root, file.path)) == file.stamp  # noqa: PTH118
        except OSError:
            # One that is gone has changed its folder, and one that is out of reach stays as it was.
            return True

    def _pause_looking(self, since: float) -> None:
        now = time.monotonic()
        self._next_look = now + _PAUSE_FOR_A_LOOK * max(0, now - since - _UNNOTICED_SECONDS)

    def _stamp_files(self) -> Stamps:
        """Of the user's files, of the end of a run that went well, and of a first run's growth.

        Taking up results interrupts whoever is labelling, so growth counts only when it doubles.
        """
        layout, files = self.layout, [self.file, self.layout.finished, *self._named_files]
        stamps: Stamps = {str(file): file.exists() and stamp_of(file) for file in files}
        if self.reading is None or self.reading.collection.to_come:
            spaces = layout.features().parents[1].glob("*/")
            counts = [len(layout.features.glob(space.name, "[0-9]*")) for space in spaces]
            stamps["growth"] = [count.bit_length() for count in counts]
        return stamps

    def _read_or_keep(self) -> None:
        start, stamps = time.monotonic(), self._stamp_files()
        try:
            self._read(in_passing=True)
        except NoFeaturesError:
            self._file_stamps = stamps
        except (StudyError, OSError) as error:
            self.trouble, self._file_stamps = explain(error), stamps
            self._folder_stamps = {path: _folder_stamp(path) for path in self._folder_stamps}
            self._files_a_look = 0
            if self.reading is None:
                self._read_the_plan()
        self._pause_looking(start)

    def _read_the_plan(self) -> None:
        """The working copies are enough to search and label while the photos' drive is away."""
        with suppress(StudyError, OSError):
            inputs = Inputs.planned(self.layout)
            catalogue, spaces, to_come = _described(self.layout, inputs.config)
            library = self._library(catalogue)
            collection = Collection(self.layout, inputs, library, spaces, self._cache, to_come)
            self.reading = Reading(collection)

    def _library(self, catalogue: Arrays) -> Library:
        return replace(Library.from_catalogue(catalogue), amend=self._amendments.applied_to)

    def _read(self, *, in_passing: bool) -> Reading:
        layout, before = self.layout, self._stamp_files()
        config = read_config(self.file)
        # These are watched even if they cannot be read, so that mending them is noticed.
        self._named_files = named_files(layout, config)
        catalogue, spaces, to_come = _described(layout, config)
        files = UserFiles(layout, config, needs_concepts=not in_passing)
        files.refuse_misnamed()
        library = at_last_run = self._library(catalogue)
        if to_come and not in_passing and (to_come > len(library) or not layout.quality.exists()):
            raise ConflictError(f"{to_come:,} photos have no features yet. {RUN_FIRST}")
        if not (to_come and in_passing):
            answers = read_record(layout, self._snapshot.record if self._snapshot else None).answers
            known = chain(zip(library.images, library.hashes, strict=True), judged_photos(answers))
            hashes = files.hashes.of_all(known, _MOST_READ_IN_PASSING if in_passing else math.inf)
            library = library.with_photos(hashes, config.seed)
        collection = Collection(layout, files.inputs, library, spaces, self._cache, to_come)
        if self.reading and self.reading.collection.digest == collection.digest:
            collection = self.reading.collection
        # A file that the last run could not read has no score either, but another would not help.
        unscored = library.images[~library.described]
        unreadable = sum(image in files.hashes.unreadable for image in unscored)
        new_photos = max(len(unscored) - unreadable, to_come)
        pending = _pending(collection, new_photos, _count_moved(at_last_run, library))
        self.reading, self.trouble = Reading(collection, files, pending, unreadable), None
        # A file that changed while it was read must be read again.
        self._file_stamps = {
            name: before.get(name, now) for name, now in self._stamp_files().items()
        }
        self._amendments.inventory, scan = files.inventory, files.inventory.scan
        watched = [*scan.photos.values(), *scan.sidecars.values()]
        self._folder_stamps, self._next_files = scan.folders, cycle(watched)
        self._files_a_look = min(len(watched), _FILES_A_LOOK)
        return self.reading


def read_record(layout: Layout, earlier: Record | None = None) -> Record:
    """The label store as it is now. Given an `earlier` record, only what is new is read."""
    if not layout.label_store.exists():
        return earlier if earlier and earlier.version == Version() else Record()
    with LabelStore(layout.label_store) as store:
        upgrade_audits(layout, store)
        return store.read(earlier)


def upgrade_audits(layout: Layout, store: LabelStore) -> None:
    """A store of format 3 can go no further until a run's results have named its audits."""
    if store.has_unnamed_audits and layout.catalogue.exists():
        store.name_audits(partial(name_released_audit, layout))


def judged_photos(answers: pd.DataFrame) -> list[tuple[str, str]]:
    """The distinct (id, hash) pairs, the latest last."""
    photos = answers[["image", "pixels"]].drop_duplicates(keep="last")
    return list(zip(photos["image"].tolist(), photos["pixels"].tolist(), strict=True))


class NoFeaturesError(ConflictError):
    """No run has described any photo yet."""


def _described(layout: Layout, config: StudyConfig) -> tuple[Arrays, list[str], int]:
    """Return the catalogue of what has features, its spaces, and how many photos it still lacks.

    That is the last run's own if it can be. Otherwise it is made of the shards that are ready.
    """
    if not layout.summary.exists():
        raise NoFeaturesError(_NOT_CATALOGUED)
    outline, outdated = Outline.read(layout), _outdated(layout)

    def is_ready(path: Path) -> bool:
        return path.exists() and outdated.get(path) != stamp_of(path)

    def is_untouched(path: Path) -> bool:
        return path.exists() and path not in outdated

    def have_features(
        spaces: Sequence[str], shards: Sequence[str], is_usable: Callable[[Path], bool] = is_ready
    ) -> bool:
        return all(is_usable(layout.features(space, shard)) for space in spaces for shard in shards)

    wanted = [space.name for space in config.spaces if space.name in outline.space_names]
    if layout.catalogue.exists():
        catalogue = hdf5.read_arrays(layout.catalogue)
        # One that a run has yet to replace holds for as long as that run leaves its shards alone.
        is_usable = is_ready if is_ready(layout.catalogue) else is_untouched
        shards = catalogue["shard_names"].tolist()
        for names in (wanted, outline.space_names):
            if spaces := [name for name in names if have_features([name], shards, is_usable)]:
                return catalogue, spaces, 0
    spaces = wanted or outline.space_names
    if not (shards := [shard for shard in outline.shards if have_features(spaces, [shard])]):
        raise NoFeaturesError(_NOT_CATALOGUED)
    catalogue = catalogue_arrays(layout, shards)
    read = len(catalogue["images"]) + len(catalogue["unreadable"])
    return catalogue, spaces, max(0, outline.photos - read)


def _outdated(layout: Layout) -> dict[Path, str]:
    """The outputs that an unfinished run has set out to replace, with their stamps at the time."""
    with suppress(FileNotFoundError):
        return {layout.root / path: stamp for path, stamp in read_json(layout.outdated).items()}
    return {}


def _count_moved(before: Library, now: Library) -> int:
    """How many photos have been renamed or removed."""
    places = now.frames.photos[: len(before)]
    return int(((places == NO_PHOTO) | (now.images[places] != before.images)).sum())


def _pending(collection: Collection, new_photos: int, moved: int) -> list[str]:
    config, outline = collection.config, Outline.read(collection.layout)
    notices, cure = [], "`search-or-label run`"
    if new_photos:
        notices.append(
            f"{new_photos:,} photos have no score: they have been added or changed since the last "
            f"{cure}, or it has not finished."
        )
    elif moved:
        # The basis and the folds are those of the photos and the names that a run has seen.
        notices.append(
            f"{moved:,} photos have been renamed or removed since the last {cure}. Their labels "
            "have followed, and another run may change a few of the model's tags."
        )
    planned = outline.config
    has_all = list(collection.space_names) == [space.name for space in config.spaces]
    is_outdated = any(has_outdated_features(collection.layout, n) for n in collection.space_names)
    is_outdated |= collection.tilings != outline.tilings
    if is_outdated or not has_all or (config.spaces, config.seed) != (planned.spaces, planned.seed):
        notices.append(f"The models do not follow the latest `spaces` or `seed` until {cure} ends.")
    unfetched = not_yet_fetched(collection.layout, collection.inputs.to_fetch)
    if behind := [concept.name for concept in collection.concepts if concept.key in unfetched]:
        notices.append(
            f"The models have not learnt from the latest web images or examples ({cure}): "
            f"{enumerated(behind, _MOST_NAMED)}."
        )
    return notices


def _folder_stamp(path: str) -> int:
    try:
        return Path(path).stat().st_mtime_ns
    except OSError:
        return 0
