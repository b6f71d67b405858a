"""Embeddings from pretrained image models, and from their text halves. Needs the `deep` extra."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from search_or_label.arrays import Floats, Pixels
from search_or_label.errors import StudyError
from search_or_label.features.weights import picture_side
from search_or_label.files import read_json

PROMPT = "a photo of a {}."

# On a processor, a small batch keeps the activations in cache and is the fastest.
_BATCH_SIZES = {"cpu": 4, "cuda": 256}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Embedder:
    """A model from a local folder, on the GPU where there is one.

    It sees each photo as a square, by default of the size that it was trained on. Another `size`
    is rounded down to whole patches.
    """

    def __init__(self, folder: Path, precision: str, size: int | None = None) -> None:
        self._folder = folder
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._dtype = getattr(torch, precision)
        # A processor multiplies bfloat16 matrices faster than it runs PyTorch's fused attention.
        unfused = (self._device, precision) == ("cpu", "bfloat16")
        # It also rounds a short batch otherwise, and a score must not depend on a photo's company.
        self._fewest_in_a_batch = _BATCH_SIZES["cpu"] if unfused else 1
        self._model = transformers.AutoModel.from_pretrained(
            folder, dtype=self._dtype, attn_implementation="eager" if unfused else None
        )
        self._model.to(self._device).eval()
        preprocessing = read_json(folder / "preprocessor_config.json")
        self._side = picture_side(folder)
        self._options = {}
        if size:
            # The model would ignore what lies beyond its last whole patch.
            patch = self._patch_size()
            self._side, self._options = size // patch * patch, {"interpolate_pos_encoding": True}
        self._mean = np.array(preprocessing.get("image_mean", 0), dtype=np.float32)
        self._spread = np.array(preprocessing.get("image_std", 1), dtype=np.float32)

    def embed_photos(self, photos: Iterable[Pixels]) -> Floats:
        """Return one unit vector for each of at least one picture."""
        squares = map(self._square, photos)
        vectors = []
        while batch := list(islice(squares, _BATCH_SIZES[self._device])):
            filled = batch + batch[:1] * (self._fewest_in_a_batch - len(batch))
            scaled = (np.stack(filled).astype(np.float32) / 255 - self._mean) / self._spread
            pixels = torch.from_numpy(scaled).permute(0, 3, 1, 2).to(self._device, self._dtype)
            with torch.inference_mode():
                vectors.append(_unit(self._pooled(pixels))[: len(batch)].cpu().numpy())
        return np.concatenate(vectors)

    def embed_name(self, name: str) -> Floats:
        """Return the unit vector that photos of a concept with this name lie close to."""
        # SigLIP was trained on lower-case text padded to full length, and reads the last position.
        tokens = self._tokenizer(
            [PROMPT.format(name.lower())],
            padding="max_length",
            max_length=self._model.config.text_config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            output = self._model.get_text_features(input_ids=tokens["input_ids"].to(self._device))
        return _unit(output.pooler_output)[0].cpu().numpy()

    @cached_property
    def _tokenizer(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self._folder)

    def _patch_size(self) -> int:
        vision = getattr(self._model.config, "vision_config", self._model.config)
        # A model with stages, such as Swin, needs a picture that it can halve at each of them.
        if hasattr(vision, "depths") or not hasattr(vision, "patch_size"):
            raise StudyError(f"A {vision.model_type} model takes no `size`. Remove that setting.")
        return int(vision.patch_size)

    def _square(self, pixels: Pixels) -> Pixels:
        """Squash the whole picture: the usual centre crop would cut off what is at its sides."""
        size = (self._side, self._side)
        return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))

    def _pooled(self, pixels: torch.Tensor) -> torch.Tensor:
        if hasattr(self._model, "get_image_features"):
            return self._model.get_image_features(
                pixel_values=pixels, **self._options
            ).pooler_output
        tokens = self._model(pixel_values=pixels, **self._options).last_hidden_state
        if tokens.ndim != 3:
            raise StudyError(
                f"A {self._model.config.model_type} model cannot embed photos here. "
                "Name a vision transformer, or bring its vectors as a `file`."
            )
        # The class token tells the main subject; the patches add small things in the background.
        patches = tokens[:, 1 + getattr(self._model.config, "num_register_tokens", 0) :]
        return torch.cat([_unit(tokens[:, 0]), pool_patches(patches)], dim=1)


def pool_patches(patches: torch.Tensor) -> torch.Tensor:
    """Map patches (photos, n, d) to unit vectors (photos, d), by generalised max pooling.

    In a mean, a wide sky drowns a small kite. This is the ridge regression of Murray and
    Perronnin (2014), whose result is about as similar to a rare patch as to a common one.
    """
    patches = _unit(patches)
    similarity = patches @ patches.mT + torch.eye(patches.shape[1], device=patches.device)
    ones = torch.ones_like(patches[..., :1])
    weights = torch.cholesky_solve(ones, torch.linalg.cholesky(similarity))
    return _unit((weights * patches).sum(dim=1))


def _unit(vectors: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.normalize(vectors.float(), dim=-1)
