"""Tagging any photos with a study's models, with no need of the study."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import Self, TypeAlias, cast, get_args

import numpy as np
import pandas as pd
from scipy.special import expit

from search_or_label.errors import StudyError
from search_or_label.features.decoding import UnreadablePhotoError
from search_or_label.features.describing import Describer, FrameCopy, Picture, frame_copies
from search_or_label.library.scanning import printable
from search_or_label.models.model_file import SavedModel
from search_or_label.settings.inputs import Device

Pictures: TypeAlias = Picture | Iterable[Picture]

_BATCH, _BATCH_WITH_TILES = 256, 8


class Tagger:
    """Scores and tags pictures: files, PIL images, or arrays of 8-bit RGB.

    A result names a file by its path as it was given, and any other picture by its place among
    those given, as `#0`. A clip scores as its best keyframe. Bad input raises `StudyError`.
    """

    def __init__(self, model: SavedModel, device: Device = "auto") -> None:
        if device not in get_args(Device):
            raise StudyError(f"The device must be one of: {', '.join(get_args(Device))}.")
        self._model, self._describer = model, Describer(model.spaces, device)

    @classmethod
    def load(cls, file: str | os.PathLike[str], *, device: Device = "auto") -> Self:
        """Read what `search-or-label export --format model` wrote. `device` is as the setting."""
        return cls(SavedModel.load(Path(file)), device)

    @property
    def thresholds(self) -> "pd.Series[float]":
        """The lowest score that is tagged, by concept. One that is never tagged has infinity."""
        given = self._model.thresholds
        return pd.Series({name: given.get(name, np.inf) for name in self._model.by_concept})

    def scores(
        self, photos: Pictures, *, on_unreadable: Callable[[str, str], None] | None = None
    ) -> pd.DataFrame:
        """Return a row for each picture and a column for each concept, NaN if it has no model.

        With `on_unreadable`, a bad picture is left out, and that is told its name and the reason.
        """
        concepts, names = list(self._model.by_concept), []
        scores = [np.empty((0, len(concepts)))]
        for batch in _read_batches(photos, self._describer.large_size, on_unreadable):
            names += [name for name, _ in batch]
            described = self._describer.describe([copy for _, copies in batch for copy in copies])
            by_frame = self._model.decision_function(*zip(*described, strict=True))
            starts = np.cumsum([0, *(len(copies) for _, copies in batch[:-1])])
            scores.append(np.maximum.reduceat(by_frame, starts))
        index = pd.Index(names, dtype="str", name="image")
        return pd.DataFrame(np.concatenate(scores), index, concepts)

    def tags(
        self, photos: Pictures, *, on_unreadable: Callable[[str, str], None] | None = None
    ) -> pd.DataFrame:
        """Return `image, concept, score`, with a row for each score that reaches its threshold.

        Where the study's concepts constrain each other, the tags are made to fit together.
        """
        scores = self.scores(photos, on_unreadable=on_unreadable)
        tagged, relations = scores.to_numpy() >= self.thresholds.to_numpy(), self._model.relations
        if len(members := relations.members):
            wanted, strength = tagged.T[members], expit(scores.to_numpy().T[members])
            tagged.T[members] = relations.choose(wanted, strength, np.zeros_like(wanted), fill=True)
        rows, columns = np.nonzero(tagged)
        tags = {"image": scores.index[rows], "concept": scores.columns[columns]}
        return pd.DataFrame({**tags, "score": scores.to_numpy()[rows, columns]})


def _read_batches(
    photos: Pictures, large_size: int | None, on_unreadable: Callable[[str, str], None] | None
) -> Iterator[list[tuple[str, list[FrameCopy]]]]:
    """Yield pictures' names with the copies of their frames."""
    is_one = isinstance(photos, str) or not isinstance(photos, Iterable)
    if isinstance(photos, np.ndarray):
        is_one = photos.ndim < 4 and photos.dtype.kind not in "UO"
    numbered = enumerate(cast(Iterable[Picture], [photos] if is_one else photos))
    size = _BATCH_WITH_TILES if large_size else _BATCH
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while reads := [_read(pool, *picture, large_size) for picture in islice(numbered, size)]:
            batch = []
            for name, read in reads:
                try:
                    batch.append((name, read.result()))
                except UnreadablePhotoError as error:
                    if on_unreadable is None:
                        raise StudyError(f"{name}: {error}.") from error
                    on_unreadable(name, str(error))
            if batch:
                yield batch


def _read(
    pool: ThreadPoolExecutor, place: int, picture: Picture, large_size: int | None
) -> tuple[str, Future[list[FrameCopy]]]:
    read = pool.submit(frame_copies, picture, large_size)
    if isinstance(picture, str | os.PathLike):
        return printable(os.fspath(picture)), read
    # Once the caller's iterator goes on, it may close the image or fill the array again.
    wait([read])
    return f"#{place}", read
