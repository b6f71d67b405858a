"""Planning the collection: which photos there are, and which shard each is in."""

from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.features import precomputed
from search_or_label.files import read_json, write_json_if_changed
from search_or_label.steps.planning.merging import merge_small_shards
from search_or_label.study import layout
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.photos import Scan, require_folder, scan_folder
from search_or_label.study.plan import Listing
from search_or_label.study.sharding import assign_shards

# With nothing to decode, a job does this many times as many rows in the same time.
_ROWS_FOR_A_PHOTO = 20


def find_photos(config: StudyConfig, folder: Path | None) -> tuple[list[str], Scan]:
    """Return the ids of the photos that every space can describe, and the scan of their files."""
    files = [space.file for space in config.spaces if space.file]
    described = {file: set(precomputed.read_ids(file)) for file in files}
    scan = Scan() if folder is None else _scan(config, folder)
    images = set(scan.photos) if folder else set().union(*described.values())
    for file, ids in described.items():
        if images.isdisjoint(ids):
            raise StudyError(
                f"{file}: no row matches a photo. It has '{min(ids)}', "
                f"while the photos have ids such as '{min(images)}'."
            )
        scan.skipped |= dict.fromkeys(images - ids, f"has no row in {file}")
        images &= ids
    return sorted(images), scan


def plan_shards(images: list[str], config: StudyConfig) -> dict[str, list[str]]:
    """Extend the shards of the last run, if there was one."""
    paths = {name: layout.listing(name) for name in _planned_shards()}
    earlier = {name: Listing.read(path).images for name, path in paths.items() if path.exists()}
    size = config.shard_size * (1 if config.photos else _ROWS_FOR_A_PHOTO)
    return assign_shards(earlier, images, size)


def write_shards(shards: dict[str, list[str]], scan: Scan, config: StudyConfig) -> list[str]:
    """Write each shard's listing, and return the names of the collection's shards."""
    for name, images in shards.items():
        listing_of(images, scan).write(layout.listing(name))
    names = list(shards)
    # A merge makes every model stale, so it waits until new photos have done that anyway.
    if set(names) - set(_planned_shards()):
        names = merge_small_shards(shards, config)
    write_json_if_changed(layout.COLLECTION, names)
    return names


def _planned_shards() -> list[str]:
    return read_json(layout.COLLECTION) if layout.COLLECTION.exists() else []


def listing_of(images: list[str], scan: Scan) -> Listing:
    files = [scan.photos[image] for image in images] if scan.photos else []
    return Listing(images, [file.path for file in files], [file.stamp for file in files])


def _scan(config: StudyConfig, folder: Path) -> Scan:
    require_folder(folder, "photos")
    # With `photos: .` the study's own folders lie inside the collection, and are no part of it.
    own = {layout.RESULTS, layout.DOWNLOADS}
    if config.web and config.web.folder:
        own.add(config.web.folder)
    scan = scan_folder(folder, frozenset(own))
    if not scan.photos:
        example = "".join(f" ('{name}': {why})" for name, why in list(scan.skipped.items())[:1])
        raise StudyError(f"{folder}: holds no photos{example}.")
    return scan
