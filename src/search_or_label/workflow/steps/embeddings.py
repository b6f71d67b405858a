"""The steps that need a pretrained model."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from search_or_label import hdf5
from search_or_label.arrays import Pixels
from search_or_label.errors import StudyError
from search_or_label.features import hardware
from search_or_label.features.decoding import UnreadablePhotoError, decode_frames
from search_or_label.features.embedder import in_threads
from search_or_label.features.names import concept_vectors, name_vectors
from search_or_label.features.pace import note_pace
from search_or_label.features.regions import Regions, pack
from search_or_label.features.runtimes import load_embedder, make_ready
from search_or_label.features.shards import write_features
from search_or_label.features.tiling import Tiler
from search_or_label.features.weights import model_folder, model_source, reading_of
from search_or_label.features.working_copies import read_jpegs
from search_or_label.files import read_json, write_json
from search_or_label.layout import Layout
from search_or_label.library.shards import Listing
from search_or_label.settings.inputs import Device
from search_or_label.study.outline import Outline
from search_or_label.study.vocabulary import Company
from search_or_label.workflow.inheritance import inherit_features, inherit_tiles

_PHOTOS_A_REPORT = 25
"""`run` reads the log to tell how far a job has come."""


def fetch_weights(layout: Layout, space: str) -> None:
    """Fetch and convert an embedding space's model, so that its jobs need no network."""
    plan = read_json(layout.space_plan(space))
    folder = model_folder(model_source(plan, layout.root), needs_text=plan["embeds_text"])
    make_ready(folder, plan["precision"], plan["size"])
    write_json(layout.weights(space), plan | {"folder": str(folder), "reading": reading_of(folder)})


def embed_photos(layout: Layout, space: str, shard: str) -> None:
    """Describe one shard's working copies with a pretrained model."""
    copies, weights = layout.working_copies(shard), read_json(layout.weights(space))
    images = hdf5.read_arrays(copies, "images")["images"].tolist()
    if inherit_features(layout, space, shard, images):
        return
    # Web images and pictures of examples are only learnt from, and never looked into.
    keeps_regions, vectors, tiles = "regions" in weights and shard.isdecimal(), [], []
    device = _device(layout)
    embedder = load_embedder(weights, layout.root, device) if images else None
    times = []
    for embedding in embedder.each_embedding(read_jpegs(copies)) if embedder else ():
        vectors.append(embedding[0].copy())
        if keeps_regions and len(embedding) > 1:
            tiles.append(pack(embedding))
        times.append(time.monotonic())
        _report(len(vectors), len(images))
    features = np.array(vectors, ndmin=2)[: len(images)]
    write_features(
        layout.features(space, shard), images, features, Regions.of(tiles) if tiles else None
    )
    if len(times) > _PHOTOS_A_REPORT:
        note_pace(weights, device, (times[-1] - times[0]) / (len(times) - 1))


def embed_tiles(layout: Layout, space: str, tiling: str, shard: str) -> None:
    """Describe the tiles of one shard's originals, each of which is decoded once for all."""
    images = hdf5.read_arrays(layout.working_copies(shard), "images")["images"].tolist()
    if inherit_tiles(layout, space, tiling, shard, images):
        return
    planned, device, tiles = Outline.read(layout).tilings[space], _device(layout), []
    names = None
    if planned.closer_look:
        names = np.array(name_vectors(layout, space, planned.words, device))
    embedder = load_embedder(read_json(layout.weights(space)), layout.root, device)
    originals = _originals(layout, shard, images, planned.size)
    for own in Tiler(planned, embedder, names).each_frame(originals):
        tiles.append(own)
        _report(len(tiles), len(images))
    regions = Regions.of(tiles) if tiles else None
    write_features(layout.tiles(space, tiling, shard), images, None, regions)


def _originals(layout: Layout, shard: str, images: Sequence[str], size: int) -> Iterator[Pixels]:
    """A large picture for each row of a shard."""
    files, rows = Listing.read(layout.listing(shard)).files, Counter(images)

    def decode(image: str) -> list[Pixels]:
        try:
            frames = decode_frames(layout.root / files[image].path, size)
            if len(frames) != rows[image]:
                raise UnreadablePhotoError("it has changed")
        except UnreadablePhotoError as error:
            raise StudyError(
                f"Tiles are cut from the originals, and '{image}' is no longer as it was read "
                f"({error}). If it is on a drive that is away, connect that. Then run again."
            ) from error
        return [frame.pixels for frame in frames]

    return chain.from_iterable(in_threads(decode, rows, ahead=hardware.threads()))


def _device(layout: Layout) -> Device:
    """The setting is no input of the rules, as features stay when it changes."""
    return read_json(layout.setting("device"))


def _report(done: int, total: int) -> None:
    if done % _PHOTOS_A_REPORT == 1:
        logging.info("%d of %d are done.", done, total)


def embed_names(layout: Layout, space: str) -> None:
    """Place the concepts' names in an embedding space, for their zero-shot models."""
    outline = Outline.read(layout)
    named = [*outline.concepts, *Company.of(outline.config, outline.concepts).others]
    concept_vectors(layout, space, named, outline.config.device)
