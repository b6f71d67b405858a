"""What this machine computes fastest."""

import os
import shutil
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from search_or_label.settings.inputs import Device

Instructions = Literal["other", "AVX2", "AVX-512", "VNNI", "bfloat16", "AMX"]

_PROCESSOR = Path("/proc/cpuinfo")
# From the oldest up: the flags that show each, and the names under which oneDNN can be held to it.
_GENERATIONS: dict[Instructions, tuple[set[str], set[str]]] = {
    "AVX2": ({"avx2"}, {"AVX2"}),
    "AVX-512": ({"avx512bw"}, {"AVX512_CORE"}),
    "VNNI": ({"avx512_vnni", "avx_vnni"}, {"AVX2_VNNI", "AVX512_CORE_VNNI"}),
    "bfloat16": ({"avx512_bf16"}, {"AVX512_CORE_BF16", "AVX512_CORE_FP16"}),
    "AMX": ({"amx_int8"}, set()),
}


def instructions() -> Instructions:
    """The processor's best instructions for matrices. ARM's are among the `other`."""
    flags = set(_PROCESSOR.read_text().split()) if _PROCESSOR.exists() else set()
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()
    if cap in {"SSE41", "AVX"}:
        return "other"
    best: Instructions = "other"
    for name, (shown_by, capped_by) in _GENERATIONS.items():
        best = name if flags & shown_by else best
        if cap in capped_by:
            break
    return best


def device(wanted: Device = "auto") -> Device:
    return _best_device() if wanted == "auto" else wanted


@cache
def _best_device() -> Device:
    """What PyTorch can really use. It takes seconds to ask, so only where there may be a GPU."""
    drivers = shutil.which("nvidia-smi") or any(map(os.path.exists, ("/dev/nvidiactl", "/dev/kfd")))
    if not (drivers or sys.platform == "darwin"):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def float_precision(wanted: Device) -> Literal["bfloat16", "float32"]:
    """The faster of the two. Where bfloat16 is emulated, it is far slower than float32."""
    if device(wanted) == "cuda":
        import torch

        # A cluster's GPUs cannot be asked from its login node.
        is_native = torch.cuda.is_available() and torch.cuda.is_bf16_supported(
            including_emulation=False
        )
    else:
        is_native = device(wanted) == "cpu" and has_bfloat16()
    return "bfloat16" if is_native else "float32"


def has_bfloat16() -> bool:
    return instructions() in {"bfloat16", "AMX"}


def has_openvino() -> bool:
    return find_spec("openvino") is not None


def gains_by_int8(wanted: Device) -> bool:
    """Whether int8 is faster than float32 here, which with AVX2 alone it is not."""
    has_instructions = instructions() not in {"other", "AVX2"}
    return has_instructions and has_openvino() and device(wanted) == "cpu"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """The threads that Snakemake has given this job, or else one for each core."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() and int(given) else cores()
