"""What every group of settings has in common."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

ANY_CASE = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)


def nearest(word: str, choices: list[str]) -> str:
    """Return the choice that `word` is most likely a slip for."""
    return get_close_matches(word.lower(), choices, n=1, cutoff=0)[0]


class Section(BaseModel):
    """A group of settings. The docstring under a field is its description."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        # Most jobs validate one section at most, and should not pay to build the others.
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = list(cls.model_fields)
            for key in given:
                if key not in known:
                    suggestion = nearest(str(key), known)
                    raise ValueError(f"unknown setting '{key}'; did you mean '{suggestion}'?")
        return given
