"""Handing a sweep's values to each function whose signature names them."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

# What each kind of function is called with, before any values of the sweep.
OWN_ARGUMENTS = {"law": 0, "formula": 0, "update": 4, "order": 2, "schedule": 2, "quantity": 2}


def keywords_of(function: Callable[..., Any], role: str) -> dict[str, bool]:
    """Give the names that a function takes after its own arguments, and whether each is needed."""
    parameters = list(inspect.signature(function).parameters.values())
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    named = positional[OWN_ARGUMENTS[role] :] + [p for p in parameters if p.kind == p.KEYWORD_ONLY]
    return {p.name: p.default is p.empty for p in named if p.kind != p.POSITIONAL_ONLY}


def takes_any(function: Callable[..., Any]) -> bool:
    return any(p.kind == p.VAR_KEYWORD for p in inspect.signature(function).parameters.values())


def with_values(
    source: str, function: Callable[..., Any], role: str, values: dict[str, Any]
) -> Callable[..., Any]:
    """Bind the values that the function names. It gets copies, which it may change."""
    keywords = keywords_of(function, role)
    require_values(source, keywords, values)
    named = {name: deepcopy(value) for name, value in values.items() if name in keywords}
    return partial(function, **named) if named else function


def require_values(source: str, keywords: dict[str, bool], values: dict[str, Any]) -> None:
    if missing := [name for name in keywords if keywords[name] and name not in values]:
        raise ValueError(f"{source} needs {' and '.join(missing)}; give it under with:")
