"""Choosing an embedding's numeric precision without the cost of importing PyTorch."""

import shutil
from typing import Literal

# NumPy has no public record of what the processor can do.
from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]


def fastest_precision() -> Literal["bfloat16", "float32"]:
    """bfloat16 with a GPU or a processor that has it; anywhere else it is slower than float32."""
    has_bfloat16 = __cpu_features__.get("AVX512BF16") or shutil.which("nvidia-smi")
    return "bfloat16" if has_bfloat16 else "float32"
