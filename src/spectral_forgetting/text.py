"""Users' text, made safe to show."""

from collections.abc import Sequence

_LONGEST_NAME = 40


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it stays text."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def shortened(text: str, most: int = _LONGEST_NAME) -> str:
    return text if len(text) <= most else text[:most] + "…"


def listing(names: Sequence[str], most: int = 10) -> str:
    shown = ", ".join(printable(shortened(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
