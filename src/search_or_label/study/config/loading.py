"""Checking a study's settings, and saying in plain words what is wrong with them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from search_or_label.errors import StudyError
from search_or_label.study.config.study import StudyConfig


def read_config(path: Path) -> StudyConfig:
    """Read and validate a study's YAML file."""
    try:
        return load_config(yaml.safe_load(path.read_bytes()), str(path))
    except FileNotFoundError:
        raise StudyError(f"{path}: there is no such file.") from None


def load_config(settings: Mapping[str, Any], origin: str = "the config") -> StudyConfig:
    """Validate settings as read from YAML. A key that is left blank takes its default."""
    try:
        return StudyConfig.model_validate({k: v for k, v in settings.items() if v is not None})
    except ValidationError as error:
        raise StudyError(f"{origin}: {_explain(error.errors()[0])}") from None


def _explain(problem: ErrorDetails) -> str:
    steps = [
        f"item {step + 1}" if isinstance(step, int) else step
        for step in problem["loc"]
        # The others name the branches of a union, which mean nothing to the user.
        if isinstance(step, int) or (step.isidentifier() and step != "bool")
    ]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "tuple_type":
        message = "must be a list"
    if problem["type"] not in {"value_error", "missing"}:
        message += f" (got {problem['input']!r:.80})"
    return ": ".join([" > ".join(steps), message]) if steps else message
