"""Numbers as people write them in tables, with a decimal point or a decimal comma."""

import math
import re

_NUMBER = re.compile(r"[+-]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null"}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.replace("−", "-")) is not None


class NumberReader:
    """Reads the cells of one file, and at the end makes sure that its marks had one meaning."""

    def __init__(self, decimal: str | None, separator: str) -> None:
        self._decimal, self._separator = decimal, separator
        self._first_use: dict[str, str] = {}
        self._proven = decimal is not None

    def read(self, cell: str, line: int, column: str) -> float:
        text = cell.replace("−", "-")
        match = _NUMBER.fullmatch(text)
        if match is None or not math.isfinite(value := float(text.replace(",", "."))):
            raise ValueError(f"line {line}, column {column!r}: {_not_a_number(cell)}")
        if mark := match[1] or match[2]:
            if mark not in self._first_use:
                self._first_use[mark] = f"{cell!r} on line {line}, column {column!r}"
            self._proven = self._proven or not _MAYBE_THOUSANDS.fullmatch(text)
        return value

    def finish(self) -> None:
        uses = self._first_use
        if len(uses) == 2:
            raise ValueError(
                f"both decimal marks appear: {uses['.']} and {uses[',']}; "
                "use one of them, and no thousands separators"
            )
        for mark, place in uses.items():
            if self._decimal not in (None, mark):
                raise ValueError(
                    f"{place} does not use the decimal mark {self._decimal!r}; "
                    "remove thousands separators, or change --decimal"
                )
            if not self._proven and (mark == "," or self._separator == ";"):
                raise ValueError(
                    f"{place} could hold decimals or thousands; pass --decimal '{mark}' if it is "
                    "the decimal mark, or remove the thousands separators"
                )


def _not_a_number(cell: str) -> str:
    if cell.lower() in _MISSING:
        return f"missing value ({cell or 'empty cell'}); fill it in or delete the row"
    return (
        f"{cell[:40]!r} is not a finite number; write it with no units or thousands separators, "
        "or leave a text column out with --ignore-column"
    )
