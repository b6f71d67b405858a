"""What the runtimes of a pretrained model share: the pictures going in, and the vectors out."""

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

Item = TypeVar("Item")
Result = TypeVar("Result")


class Embedder(ABC):
    """A pretrained model. A photo's vector never depends on those that it is embedded with."""

    @abstractmethod
    def each_vector(self, photos: Iterable[Pixels | bytes]) -> Iterator[Floats]:
        """Yield a unit vector for each picture, or working copy."""

    @abstractmethod
    def embed_names(self, names: Sequence[str]) -> Floats:
        """Return (names, d): the unit vectors that photos of these concepts lie close to."""

    def embed_photos(self, photos: Iterable[Pixels | bytes]) -> Floats:
        return np.array(list(self.each_vector(photos)), dtype=np.float32)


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


def pooled(output: Any, xp: ModuleType = np) -> Any:
    """Make unit vectors of a model's own (photos, d), or of its tokens. `xp` may be PyTorch."""
    if output.ndim == 3:
        # The class token tells the main subject; the patches add small things in the background.
        output = xp.hstack([_unit(output[:, 0]), pool_patches(output[:, 1:], xp)])
    return _unit(output)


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
