"""Choosing how finely an embedding is computed, without the cost of importing PyTorch."""

import shutil
from typing import Literal

# NumPy has no public record of what the processor can do.
from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

from search_or_label.study.config.spaces import DEFAULT_MODELS, Space

# Half the work of its usual 224. SigLIP was trained at one size only, and is left at that.
_REDUCED_SIZES = {DEFAULT_MODELS["dinov2"]: 168}


def fastest_precision() -> Literal["bfloat16", "float32"]:
    """bfloat16 with a GPU or a processor that has it; anywhere else it is slower than float32."""
    has_bfloat16 = __cpu_features__.get("AVX512BF16") or shutil.which("nvidia-smi")
    return "bfloat16" if has_bfloat16 else "float32"


def precision_and_size(space: Space) -> tuple[str, int | None]:
    """Settle what a space leaves open. A size of None is the model's own.

    Where `auto` finds no faster arithmetic, it takes a smaller picture. A named precision never
    does, so a study that names one gets the same vectors whichever machine starts it.
    """
    if space.precision != "auto":
        return space.precision, space.size
    precision = fastest_precision()
    reduced = _REDUCED_SIZES.get(str(space.model)) if precision == "float32" else None
    return precision, space.size or reduced
