"""How long this machine takes to embed a photo: as last measured, or else as is usual."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from search_or_label.cache import digest
from search_or_label.features import hardware
from search_or_label.features.runtimes import runnable
from search_or_label.files import cache_folder, read_json, write_json
from search_or_label.settings.inputs import DEFAULT_MODELS, SIGLIP_2, Device

_SECONDS_IN_FLOAT32 = {DEFAULT_MODELS["dinov2"]: 0.16}
_SECONDS_OF_A_BASE_MODEL, _OWN_SIZE = 0.45, 224
_SPEED_UPS = {
    "int8": {"AMX": 4.0, "bfloat16": 3.0, "VNNI": 2.5, "AVX-512": 1.7},
    "bfloat16": {"AMX": 2.0, "bfloat16": 2.0},
}
_SECONDS_ON_A_GPU = {"cuda": 0.004, "mps": 0.04}


def measured_pace(plan: Mapping[str, Any], device: Device = "auto") -> float | None:
    """Seconds of one core for each photo. `plan` is a space's fingerprint."""
    path = _record(plan, device)
    return read_json(path) if path.exists() else None


def usual_pace(plan: Mapping[str, Any], device: Device = "auto") -> float:
    on_a_gpu = _SECONDS_ON_A_GPU.get(hardware.device(device))
    if on_a_gpu and runnable(plan["precision"]) != "int8":
        return on_a_gpu
    seconds = _SECONDS_IN_FLOAT32.get(plan["model"], _SECONDS_OF_A_BASE_MODEL)
    return seconds * ((plan["size"] or _OWN_SIZE) / _OWN_SIZE) ** 2 / speed_up(plan)


def speed_up(plan: Mapping[str, Any]) -> float:
    """The gain over float32 on this processor. A small model has less work that gains."""
    gain = _SPEED_UPS.get(runnable(plan["precision"]), {}).get(hardware.instructions(), 1)
    return gain**0.75 if plan["model"] in _SECONDS_IN_FLOAT32 else gain


def note_pace(plan: Mapping[str, Any], device: Device, seconds_a_photo: float) -> None:
    """Record the pace of this process with all its threads, if there is a cache to write to."""
    with suppress(OSError):
        write_json(_record(plan, device), seconds_a_photo * hardware.threads())


def _record(plan: Mapping[str, Any], device: Device) -> Path:
    # The image towers of the two SigLIPs have the same shape.
    model = DEFAULT_MODELS["siglip"] if plan["model"] == SIGLIP_2 else plan["model"]
    setting = [model, runnable(plan["precision"]), plan["size"], hardware.device(device)]
    key = digest([platform.node(), hardware.instructions(), setting])
    return cache_folder() / f"pace/{key}.json"
