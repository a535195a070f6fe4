"""What every part of the configuration is built from."""

import difflib
import re
from collections.abc import Mapping
from datetime import date
from numbers import Real
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

NAME_PATTERN = r"\w[\w.\-]*"
DECIMAL_COMMA = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d+,\d+")  # but not what may be thousands


def _name(text: str) -> str:
    if not re.fullmatch(NAME_PATTERN, text):
        raise ValueError("a name becomes a folder, so use only letters, digits, _, . and -")
    return text


def as_text(value: object) -> object:
    """YAML reads a name or a folder such as 2025 as a number."""
    return str(value) if type(value) is int else value


def lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _filled(value: object) -> object:
    if isinstance(value, str) and not value.strip():
        raise ValueError("the path is empty; give one or remove the key")
    return as_text(value)


Name = Annotated[str, BeforeValidator(as_text), AfterValidator(_name)]
Location = Annotated[Path, BeforeValidator(_filled), AfterValidator(Path.expanduser)]
Text = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if isinstance(value, Real | date) else value),
    Field(min_length=1, max_length=500),
]
Share = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        known: dict[str, Any] = {}
        for typed, value in given.items():
            if (key := str(typed).lower()) not in cls.model_fields:
                nearest = difflib.get_close_matches(key, cls.model_fields, 1, 0)[0]
                raise ValueError(f"unknown key '{typed}'; the nearest known key is '{nearest}'")
            kind = cls.model_fields[key].annotation
            if key in known:
                raise ValueError(f"'{key}' is given twice; keep one")
            if isinstance(value, bool) and kind is not bool:
                raise ValueError(f"'{key}' takes a value, not true or false")
            decimal = (
                "float" in repr(kind) and isinstance(value, str) and DECIMAL_COMMA.fullmatch(value)
            )
            known[key] = value.replace(",", ".") if decimal else value
        return known


def described(error: ValidationError) -> str:
    mistakes = (
        ": ".join(filter(None, [".".join(map(str, e["loc"])), e["msg"]])) for e in error.errors()
    )
    return "; ".join(mistakes).replace("Value error, ", "")
