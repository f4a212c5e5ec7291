"""The kinds of value in a config. A field's description says what is allowed."""

import re
from decimal import Decimal, InvalidOperation
from os.path import expanduser, isdir, isfile, relpath
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MAX_POINTS = 200


class Section(BaseModel):
    """A part of the config, which refuses keys that it does not know."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, serialize_by_alias=True
    )


def whole_number(value: Any) -> int:
    """Reads 1e3 as 1000, but not 1.000 or the 048 of 2,048, which may be grouped digits."""
    text = str(value).strip()
    if re.fullmatch(r"\d{1,3}\.\d{3}|0\d+", text):
        raise ValueError("ambiguous")
    try:
        number = Decimal(text)
        if number == number.to_integral_value() and number.adjusted() < 30:
            return int(number)
    except (InvalidOperation, OverflowError):
        pass
    raise ValueError("not whole")


def listed(value: Any) -> Any:
    return value if isinstance(value, list | dict) else [value]


def distinct(values: list[Any]) -> list[Any]:
    if any(value in values[:index] for index, value in enumerate(values)):
        raise ValueError("repeated")
    return values


def count(low: int, high: int, note: str = "") -> Any:
    allowed = f"a whole number from {low:,} to {high:,}, with no separators{note}"
    return Field(ge=low, le=high, description=allowed)


def horizons_field(low: int, high: int) -> Any:
    allowed = f"1 to {MAX_POINTS} whole numbers from {low} to {high:,}, like [4, 64, 1e3]"
    return Field(min_length=1, max_length=MAX_POINTS, description=allowed)


def sorted_once(values: list[int]) -> list[int]:
    return sorted(set(values))


class Explained(ValueError):
    """A fault whose message is complete, and takes the place of the field's description."""


def _folder(value: str) -> str:
    """With os.path, since pathlib raises errors for unknown users and closed folders."""
    # Snakemake would take {name} and <name> for placeholders.
    if value.lower() in ("", "~", "null") or set(value) & set("{}<>\n\0"):
        raise ValueError("not a folder")
    path = Path(expanduser(value))
    if value.startswith("~") and not isdir(expanduser(value.split("/")[0])):
        raise Explained(f"output is {value}, and that home folder does not exist; choose another")
    for taken in (Path("default"), Path("profiles", "default")):
        if Path(relpath(path).lower()).is_relative_to(taken):
            raise Explained(
                f"output is {value}, and Snakemake would take {taken}/ for a profile in every "
                "later run; choose another name"
            )
    if any(isfile(part) for part in (path, *path.parents)):
        raise ValueError("not a folder")
    return str(path)


Whole = Annotated[int, BeforeValidator(whole_number)]
Seed = Annotated[Whole, count(0, 10**18)]
PerJob = Annotated[
    Annotated[Whole, Field(ge=1, le=10**9)] | None,
    BeforeValidator(lambda value: None if value in ("", "null") else value),
    Field(description="a whole number from 1 up"),
]
Folder = Annotated[
    str, AfterValidator(_folder), Field(description="a folder, with none of { } < > in its name")
]
