"""Fitted models as plain arrays, which travel with a space's scores and need no pickle."""

import numpy as np

from search_or_label.models.evidence import Scores
from search_or_label.models.kernel import KernelMachine, Standardiser


def machine_arrays(name: str, machine: KernelMachine) -> Scores:
    parts = {
        "mean": machine.standardise.mean,
        "spread": machine.standardise.spread,
        "centres": machine.centres,
        "gamma": np.array(machine.gamma),
    }
    kernel = {f"{name}.{part}": values for part, values in parts.items()}
    return kernel | weight_arrays(name, machine)


def weight_arrays(name: str, machine: KernelMachine) -> Scores:
    """Enough of a machine whose kernel is stored under another name."""
    return {f"{name}.weights": machine.weights, f"{name}.bias": np.array(machine.bias, np.float32)}


def read_machine(arrays: Scores, name: str) -> KernelMachine:
    return KernelMachine(
        Standardiser(arrays[f"{name}.mean"], arrays[f"{name}.spread"]),
        centres=arrays[f"{name}.centres"],
        weights=arrays[f"{name}.weights"],
        gamma=float(arrays[f"{name}.gamma"]),
        bias=float(arrays[f"{name}.bias"]),
    )
