"""What the runtimes of a pretrained model share: the pictures going in, and the vectors out."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from search_or_label.arrays import Floats, Pixels
from search_or_label.features import hardware
from search_or_label.features.decoding import from_jpeg
from search_or_label.features.regions import CELLS
from search_or_label.library.boxes import areas, common_areas, grid

Item = TypeVar("Item")
Result = TypeVar("Result")


class Embedder(ABC):
    """A pretrained model. A photo's vector never depends on those that it is embedded with."""

    @abstractmethod
    def each_embedding(self, photos: Iterable[Pixels | bytes]) -> Iterator[Floats]:
        """Yield unit vectors for each picture, or working copy: its own, then any regions'."""

    @abstractmethod
    def embed_names(self, names: Sequence[str]) -> Floats:
        """Return (names, d): the unit vectors that photos of these concepts lie close to."""

    def embed_photos(self, photos: Iterable[Pixels | bytes]) -> Floats:
        return np.array([own for own, *_ in self.each_embedding(photos)], dtype=np.float32)


def square(photo: Pixels | bytes, side: int) -> Pixels:
    """Squash the whole picture: the usual centre crop would cut off what is at its sides."""
    picture = Image.fromarray(from_jpeg(photo) if isinstance(photo, bytes) else photo)
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """As `map`, with up to `ahead` items done before they are asked for."""
    with ThreadPoolExecutor(hardware.threads() + 1) as pool:
        begun: deque[Future[Result]] = deque()
        for item in items:
            begun.append(pool.submit(work, item))
            if len(begun) > ahead:
                yield begun.popleft().result()
        yield from (future.result() for future in begun)


def pooled(output: Any, are_tokens: bool, xp: ModuleType = np) -> Any:
    """Make unit vectors (photos, 1 + regions, d) of a model's own, or of its tokens.

    `xp` may be PyTorch.
    """
    if not are_tokens:
        return _unit(output)
    # The class token tells the main subject; the patches add small things in the background.
    subject, patches = _unit(output[:, :1]), output[:, 1:]
    parts = pool_patches(patches, xp)[:, None]
    if (shares := patch_shares(patches.shape[1])) is not None:
        in_cells = xp.asarray(shares, device=patches.device) @ _unit(patches)
        parts = xp.concatenate([parts, _unit(in_cells)], axis=1)
    return _unit(xp.concatenate([xp.broadcast_to(subject, parts.shape), parts], axis=2))


def patch_shares(patches: int) -> Floats | None:
    """(regions, patches) How much of each patch lies in each region, if they form a square."""
    side = math.isqrt(patches)
    if side * side != patches:
        return None
    boxes = grid(side, side)
    return (common_areas(CELLS[:, None], boxes) / areas(boxes)).astype(np.float32)


def pool_patches(patches: Any, xp: ModuleType = np) -> Any:
    """Map patches (photos, n, d) to unit vectors (photos, d), by generalised max pooling.

    In a mean, a wide sky drowns a small kite. This is the ridge regression of Murray and
    Perronnin (2014), whose result is about as similar to a rare patch as to a common one.
    """
    patches = _unit(patches)
    ridge = xp.eye(patches.shape[1], dtype=patches.dtype, device=patches.device)
    weights = xp.linalg.solve(patches @ patches.mT + ridge, xp.ones_like(patches[..., :1]))
    return _unit((weights.mT @ patches)[:, 0])


def _unit(vectors: Any) -> Any:
    return vectors / ((vectors * vectors).sum(-1)[..., None] ** 0.5).clip(1e-12)
