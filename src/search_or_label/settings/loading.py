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

MOST_BYTES = 5 * 10**6
MOST_VALUES = 500_000
"""Both count every alias as written out. Ten thousand concepts in full need half of either."""
_MOST_LEVELS = 50


class _AsTyped(yaml.CSafeLoader):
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
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise _too_large(path)
    text = read_text(path)
    try:
        _refuse_excess(text, path)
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


def _refuse_excess(text: str, path: Path) -> None:
    """A few lines of aliases can stand for billions of values, so they are counted unexpanded."""
    values = letters = 0
    anchored: dict[str | None, tuple[int, int]] = {}
    unfinished: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, _, _ in unfinished):
                raise StudyError(f"{path}: the alias `*{event.anchor}` is part of itself.")
            more_values, more_letters = anchored.get(event.anchor, (0, 0))
            values, letters = values + more_values, letters + more_letters
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = 1, len(event.value)
            values, letters = values + 1, letters + len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, values, letters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, letters_before = unfinished.pop()
            anchored[anchor] = values - values_before, letters - letters_before
        if values > MOST_VALUES or letters > MOST_BYTES or len(unfinished) > _MOST_LEVELS:
            raise _too_large(path)


def _too_large(path: Path) -> StudyError:
    return StudyError(
        f"{path}: is too large. With its aliases written out, it may have "
        f"{MOST_BYTES // 10**6} MB, {MOST_VALUES:,} values and {_MOST_LEVELS} levels."
    )


def _refuse_repeats(node: yaml.Node | None, path: Path) -> None:
    if isinstance(node, yaml.MappingNode):
        keys = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in keys:
                line = key.start_mark.line + 1
                raise StudyError(f"{path}, line {line}: `{key.value}` is set twice. Keep one.")
            keys.add(key.value if isinstance(key, yaml.ScalarNode) else None)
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
