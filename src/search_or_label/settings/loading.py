"""Checking a study's settings, and saying in plain words what is wrong with them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from search_or_label.errors import StudyError
from search_or_label.files import read_text
from search_or_label.settings.study import StudyConfig


class _AsTyped(yaml.SafeLoader):
    """Leaves numbers and dates as text, for each setting to read as the type that it needs.

    YAML alone would make 1.1 of a concept called 1.10, and 90 of `budget_hours: 1:30`.
    """


for _kind in ("int", "float", "timestamp"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def read_config(path: Path) -> StudyConfig:
    """Read and validate a study's YAML file."""
    if not path.exists():
        raise StudyError(
            f"{path.absolute()}: there is no such file. Name the study with --config FILE, "
            "or start one with `search-or-label init`."
        )
    return load_config(read_settings(path), str(path))


def read_settings(path: Path) -> dict[str, Any]:
    """Parse a YAML file into settings for `load_config`."""
    text = read_text(path)
    try:
        _refuse_repeats(yaml.compose(text, _AsTyped), path)
        settings = yaml.load(text, _AsTyped)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise StudyError(
            f"{path}, line {line}: is not valid YAML ({error.problem}). Indent with spaces, "
            "and put single quotes around text with a backslash or any of * : # , [ ] { }"
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise StudyError(f"{path}: is not valid YAML ({error}).") from None
    if not isinstance(settings, dict):
        raise StudyError(f"{path}: needs one setting a line, such as `photos: photos/`.")
    return settings


def load_config(settings: Mapping[str, Any], origin: str = "the config") -> StudyConfig:
    """Validate settings as read from YAML. A key that is left blank takes its default."""
    tidy = _tidied(settings)
    if str(tidy.get("web")).lower() == "none":
        tidy["web"] = None
    try:
        return StudyConfig.model_validate(tidy)
    except ValidationError as error:
        raise StudyError(f"{origin}: {_explain(error.errors()[0])}") from None


def _refuse_repeats(node: yaml.Node | None, path: Path) -> None:
    if isinstance(node, yaml.MappingNode):
        for place, (key, value) in enumerate(node.value):
            if any(key.value == earlier.value for earlier, _ in node.value[:place]):
                line = key.start_mark.line + 1
                raise StudyError(f"{path}, line {line}: `{key.value}` is set twice. Keep one.")
            _refuse_repeats(value, path)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeats(item, path)


def _tidied(value: Any) -> Any:
    """Drop what is left blank, and expand `~/` as a shell would."""
    if isinstance(value, Mapping):
        return {key: _tidied(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_tidied(item) for item in value if item is not None]
    if isinstance(value, str) and value.startswith("~/"):
        return str(Path(value).expanduser())
    return value


def _explain(problem: ErrorDetails) -> str:
    steps = [
        f"item {step + 1}" if isinstance(step, int) else step
        for step in problem["loc"]
        # The others name the branches of a union, which mean nothing to the user.
        if isinstance(step, int) or (step.isidentifier() and step != "bool")
    ]
    message = {
        "tuple_type": "must be a list",
        "model_type": "must hold settings, as in {name: value}",
        "path_type": "must be one path",
        "string_type": "must be text, in quotes if it is yes, no, on or off",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    if problem["type"] not in {"value_error", "missing"}:
        message += f" (got {problem['input']!r:.80})"
    return ": ".join([" > ".join(steps), message]) if steps else message
