"""Pretrained models in PyTorch, on a GPU where there is one. Needs the `deep` extra."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from threadpoolctl import ThreadpoolController

from search_or_label.arrays import Floats, Pixels
from search_or_label.errors import StudyError
from search_or_label.features import hardware
from search_or_label.features.embedder import Embedder, in_threads, patch_shares, pooled, square
from search_or_label.features.weights import gives_tokens, picture_side
from search_or_label.files import read_json
from search_or_label.settings.inputs import Device

# On a processor, a small batch keeps the activations in cache and is the fastest.
_BATCH_SIZES = {"cpu": 4, "mps": 32, "cuda": 128}
_NAMES_A_BATCH = 32
_USE_THE_PROCESSOR = "To do without it, set `device: cpu`, or give `tag` the option `--device cpu`."

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class ImageTower(torch.nn.Module):  # type: ignore[misc]
    """From squares (photos, side, side, 3) of bytes to what `pooled` takes.

    Attributes:
        side: The one that the model was trained on, or `size` rounded down to whole patches.
        gives_tokens: Whether the model leaves the pooling to us.
    """

    def __init__(self, model: Any, folder: Path, size: int | None) -> None:
        super().__init__()
        self.model, self.side, self._options = model, picture_side(folder), {}
        self.gives_tokens = gives_tokens(folder)
        if size:
            vision = getattr(model.config, "vision_config", model.config)
            # A model with stages, such as Swin, needs a picture that it can halve at each of them.
            if hasattr(vision, "depths") or not hasattr(vision, "patch_size"):
                raise StudyError(
                    f"A {vision.model_type} model takes no `size`. Remove that setting."
                )
            # The model would ignore what lies beyond its last whole patch.
            self.side = size // vision.patch_size * vision.patch_size
            self._options = {"interpolate_pos_encoding": True}
        preprocessing = read_json(folder / "preprocessor_config.json")
        for name, neutral in (("image_mean", 0), ("image_std", 1)):
            self.register_buffer(name, torch.tensor(preprocessing.get(name, neutral)).float())

    def forward(self, squares: torch.Tensor) -> torch.Tensor:
        scaled = (squares.float() / 255 - self.image_mean) / self.image_std
        given = {"pixel_values": scaled.permute(0, 3, 1, 2).to(self.model.dtype), **self._options}
        if not self.gives_tokens:
            output = self.model.get_image_features(**given)
            vectors = output.pooler_output[:, None]
            head = getattr(getattr(self.model, "vision_model", None), "head", None)
            if hasattr(head, "probe"):
                vectors = torch.cat([vectors, pool_regions(head, output.last_hidden_state)], dim=1)
            return vectors.float()
        tokens, config = self.model(**given).last_hidden_state.float(), self.model.config
        if tokens.ndim != 3:
            raise StudyError(
                f"A {config.model_type} model cannot embed photos here. "
                "Name a vision transformer, or bring its vectors as a `file`."
            )
        # Registers follow the class token. They are the model's scratch space, and show nothing.
        if registers := getattr(config, "num_register_tokens", 0):
            return torch.cat([tokens[:, :1], tokens[:, 1 + registers :]], dim=1)
        return tokens


def pool_regions(head: Any, tokens: torch.Tensor) -> torch.Tensor:
    """Run SigLIP's pooling head on each region's patches: (photos, n, d) to (photos, regions, d).

    The head attends with one fixed query. So that query is folded into the keys' weights, and the
    values' weights are applied after the averaging, which leaves a hundredth of the model's work.
    """
    attention, (photos, patches, width) = head.attention, tokens.shape
    by_head = (3, attention.num_heads, attention.head_dim)
    of_query, of_keys, of_values = attention.in_proj_weight.view(*by_head, -1)
    query_bias, _, value_bias = attention.in_proj_bias.view(by_head)
    query = (of_query @ head.probe.flatten() + query_bias) * attention.head_dim**-0.5
    logits = (query[:, None] @ of_keys)[:, 0] @ tokens.transpose(1, 2)
    shares = torch.as_tensor(patch_shares(int(patches))).clamp(min=1e-30).log().to(logits)
    weights = (logits[:, :, None] + shares).softmax(dim=-1)
    averages = (weights.flatten(1, 2) @ tokens).view(photos, attention.num_heads, -1, width)
    values = averages @ of_values.transpose(1, 2) + value_bias[:, None]
    attended = attention.out_proj(values.transpose(1, 2).flatten(2))
    return attended + head.mlp(head.layernorm(attended))


class FloatEmbedder(Embedder):
    """A model from a local folder, in float32 or bfloat16."""

    def __init__(self, folder: Path, precision: str, size: int | None, device: Device) -> None:
        self._folder, self._device = folder, hardware.device(device)
        if self._device != "cpu" and not getattr(torch, self._device).is_available():
            raise StudyError(f"PyTorch finds no {self._device} device here. {_USE_THE_PROCESSOR}")
        # A processor multiplies bfloat16 matrices faster than it runs PyTorch's fused attention.
        unfused = (self._device, precision) == ("cpu", "bfloat16")
        # A short batch can be rounded otherwise, and a score must not depend on a photo's company.
        self._fills_batches = unfused or self._device != "cpu"
        self._model = transformers.AutoModel.from_pretrained(
            folder,
            dtype=getattr(torch, precision),
            attn_implementation="eager" if unfused else None,
        )
        with self._on_the_device():
            self._tower = ImageTower(self._model, folder, size).to(self._device).eval()
        self._blas = ThreadpoolController().select(user_api="blas")

    def each_embedding(self, photos: Iterable[Pixels | bytes]) -> Iterator[Floats]:
        torch.set_num_threads(hardware.threads())
        size = _BATCH_SIZES[self._device]
        squares = in_threads(partial(square, side=self._tower.side), photos, ahead=2 * size)
        for first in squares:
            batch = [first, *islice(squares, size - 1)]
            padding = size - len(batch) if self._fills_batches else 0
            filled: Pixels = np.stack(batch + [first] * padding)
            with self._on_the_device(), torch.inference_mode():
                output = self._tower(torch.from_numpy(filled).to(self._device))[: len(batch)]
                vectors = self._pooled(output)
            yield from vectors

    @contextmanager
    def _on_the_device(self) -> Iterator[None]:
        """PyTorch reports all that can go wrong with a GPU as a `RuntimeError`."""
        try:
            yield
        except RuntimeError as error:
            cause = (str(error).splitlines() or [""])[0]
            if isinstance(error, torch.OutOfMemoryError) or "out of memory" in cause:
                message = "The GPU has run out of memory. Is another program using it?"
            elif self._device != "cpu":
                message = f"The GPU has failed ({cause:.200})."
            else:
                raise
            raise StudyError(f"{message} {_USE_THE_PROCESSOR}") from error

    def _pooled(self, output: torch.Tensor) -> Floats:
        if self._device == "cuda":
            return pooled(output, self._tower.gives_tokens, torch).cpu().numpy()
        # Apple's GPUs lack PyTorch's solver, and on a processor it can hang with several threads.
        with self._blas.limit(limits=1):
            return pooled(output.cpu().numpy(), self._tower.gives_tokens)

    def embed_names(self, names: Sequence[str]) -> Floats:
        torch.set_num_threads(hardware.threads())
        # In bfloat16 a batch's size shows in the rounding, and a name must give the same vector
        # whichever others were added with it.
        size = _NAMES_A_BATCH if self._model.dtype == torch.float32 else 1
        batches = (names[start : start + size] for start in range(0, len(names), size))
        return np.concatenate(list(map(self._embed_names, batches)))

    def _embed_names(self, names: Sequence[str]) -> Floats:
        # SigLIP was trained on lower-case text padded to full length, and reads the last position.
        tokens = self._tokenizer(
            [name.lower() for name in names],
            padding="max_length",
            max_length=self._model.config.text_config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        )
        with self._on_the_device(), torch.inference_mode():
            output = self._model.get_text_features(input_ids=tokens["input_ids"].to(self._device))
            return pooled(output.pooler_output.float().cpu().numpy(), are_tokens=False)

    @cached_property
    def _tokenizer(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self._folder)
