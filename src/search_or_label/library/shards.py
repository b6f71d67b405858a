"""A shard's listing, and what the last run has made of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

from search_or_label import hdf5
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.library.scanning import PhotoFile, Scan


@dataclass(frozen=True)
class Listing:
    """The files of one shard. For web images, the order is the search's ranking.

    Attributes:
        paths: Empty for a collection that is known only by its features.
        stamps: Any text that changes when the file does.
        hits: How many matches the search service reported, where that is a real count.
        edited: Whether its photos came from earlier shards, when their files changed.
        inherited: For each earlier shard that it takes photos over from, their ids here by their
            ids there. Its jobs copy what was made of those, for as long as that is there.
    """

    images: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    stamps: list[str] = field(default_factory=list)
    hits: int | None = None
    edited: bool = False
    inherited: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, images: list[str], scan: Scan) -> Self:
        files = [scan.photos[image] for image in images] if scan.photos else []
        return cls(images, [file.path for file in files], [file.stamp for file in files])

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = read_json(path)
        return cls(**{name: stored[name] for name in cls.__dataclass_fields__ if name in stored})

    def to_json(self) -> dict[str, Any]:
        """Leaves out the last two fields while unset, as any change decodes the shard again."""
        optional = {"edited", "inherited"}
        return {name: value for name, value in vars(self).items() if value or name not in optional}

    @property
    def files(self) -> dict[str, PhotoFile]:
        """By id. Empty for a collection that is known only by its features."""
        return dict(zip(self.images, map(PhotoFile, self.paths, self.stamps), strict=False))


def read_listings(layout: Layout) -> dict[str, Listing]:
    """Return the collection's shards as they were last planned, if they ever were."""
    names = read_json(layout.collection) if layout.collection.exists() else []
    paths = {name: layout.listing(name) for name in names}
    return {name: Listing.read(path) for name, path in paths.items() if path.exists()}


def is_decoded(layout: Layout, shard: str) -> bool:
    return _is_newer(layout.working_copies(shard), layout.listing(shard), layout.decoder)


def is_described(layout: Layout, shard: str, space: str) -> bool:
    features = layout.features(space, shard)
    return is_decoded(layout, shard) and _is_newer(
        features, layout.working_copies(shard), layout.space_plan(space)
    )


def is_tiled(layout: Layout, shard: str, space: str, tiling: str) -> bool:
    tiles = layout.tiles(space, tiling, shard)
    return is_decoded(layout, shard) and _is_newer(tiles, layout.working_copies(shard))


def read_digests(layout: Layout, shards: Iterable[str]) -> dict[str, str]:
    """The digest of each file that was decoded for these shards, by id, or "" if none was kept."""
    digests: dict[str, str] = {}
    for shard in filter(partial(is_decoded, layout), shards):
        with hdf5.opened(layout.working_copies(shard)) as file:
            images = file["images"].asstr()[()]
            kept = file["digests"].asstr()[()] if "digests" in file else [""] * len(images)
        digests.update(zip(images, kept, strict=True))
    return digests


def _is_newer(output: Path, *inputs: Path) -> bool:
    """Snakemake's own test of whether an output is up to date."""
    try:
        return all(output.stat().st_mtime >= path.stat().st_mtime for path in inputs)
    except FileNotFoundError:
        return False
