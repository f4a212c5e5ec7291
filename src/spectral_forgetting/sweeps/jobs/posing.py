"""From the plain settings of a point to its law, its order and its quantities."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import spectral_forgetting
from spectral_forgetting import AngleRichness, FiniteLaw, Replay, SampledLaw, SharedNullSpike
from spectral_forgetting.learning.updates import UpdateLike, update_from
from spectral_forgetting.sweeps.jobs.user_code import UserCode, names_a_function

FAMILIES = {"spike": SharedNullSpike, "richness": AngleRichness}
_UPDATE_KEYS = ("ridge", "gradient_steps", "step_size", "relaxation", "replay")


@dataclass(frozen=True)
class Posed:
    """A point's law, the order that its tasks come in, and what is to be measured."""

    law: Any
    order: Any
    quantities: dict[str, Any]  # each a name or a function, by its name
    parameters: list[str]  # of the function that gave the law


def pose(source: str, given: dict[str, Any], measured: list[str]) -> Posed:
    """Build a law. `order`, `seed` and the update are ours, unless its function takes them."""
    code, arguments = UserCode(), deepcopy(given)  # a function may change them
    function = _function(source, code)
    parameters = inspect.signature(function).parameters
    order = "random" if "order" in parameters else code.resolved(arguments.pop("order", "random"))
    if "seed" not in parameters:
        arguments.pop("seed", None)

    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    ours = [key for key in _UPDATE_KEYS if key in arguments]
    if is_function(source):
        ours = [key for key in ours if key not in parameters and not takes_any]
    beside, named = {key: arguments.pop(key) for key in ours}, arguments.get("update")
    is_passed_on = "update" in parameters or takes_any
    # A function of the user's may have words of its own for its updates.
    is_its_own = is_passed_on and is_function(source) and not beside
    update = None
    if not is_its_own or isinstance(named, dict) or names_a_function(named):
        arguments.pop("update", None)
        update = _update(named, beside, code)
        if is_passed_on:
            arguments["update"], update = update, None

    _require_arguments(source, function, arguments)
    law = function(**arguments)
    if not isinstance(law, FiniteLaw | SampledLaw | SharedNullSpike | AngleRichness):
        raise ValueError(
            f"{source} gave a {type(law).__name__}; it must return a law, such as a FiniteLaw "
            "or a SampledLaw"
        )
    quantities = {quantity_name(each): code.resolved(each) for each in measured}
    law = law if update is None else law.with_update(update)
    return Posed(law, order, quantities, list(parameters))


def quantity_name(given: str) -> str:
    """Name a quantity as a summary does. A function goes by its own name."""
    return given.rpartition(":")[2] if names_a_function(given) else given.strip().lower()


def is_function(law: str) -> bool:
    return names_a_function(law) or law.endswith(".py")


def _function(law: str, code: UserCode) -> Callable[..., Any]:
    if law in FAMILIES:
        return FAMILIES[law]
    if is_function(law):
        return code.function(law)
    if not Path(law).expanduser().is_file():
        raise ValueError(
            f"the law {law} is not spike, richness or FILE.py:FUNCTION, and there is no such "
            f"file of tasks; paths are relative to {Path.cwd()}"
        )
    return partial(spectral_forgetting.load_tasks, Path(law).expanduser())


def _update(given: Any, beside: dict[str, Any], code: UserCode) -> UpdateLike:
    """A key beside `update` may only complete it, as a step size completes a count."""
    settings = given if isinstance(given, dict) else {}
    is_whole = given == "exact" or names_a_function(given)
    if not (given is None or is_whole or isinstance(given, dict)) or settings.keys() - _UPDATE_KEYS:
        raise ValueError(
            f"the update {given} is not one of: exact, FILE.py:FUNCTION, {{ridge: P}}, "
            "{relaxation: F}, {gradient_steps: N, step_size: S}, {replay: ROWS}"
        )
    if twice := [key for key in beside if key in settings or (is_whole and key != "replay")]:
        raise ValueError(f"update and {twice[0]} both set the update; leave out one of them")
    settings = {key: code.resolved(value) for key, value in (settings | beside).items()}
    rows = settings.pop("replay", None)
    update = code.function(given) if names_a_function(given) else update_from(**settings)
    return update if rows is None else Replay(rows, update)


def _require_arguments(law: str, function: Callable[..., Any], given: dict[str, Any]) -> None:
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    names = [parameter.name for parameter in named if parameter.name != "progress"]
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)
    if not takes_any and (unknown := [name for name in given if name not in names]):
        close = get_close_matches(unknown[0], [*names, "order", "seed", "update"], n=1)
        hint = f" (did you mean {close[0]}?)" if close else ""
        takes = ", ".join(names) or "none"
        raise ValueError(f"{law} has no argument {unknown[0]}{hint}; it takes {takes}")
    if missing := [p.name for p in named if p.default is p.empty and p.name not in given]:
        raise ValueError(f"{law} needs {' and '.join(missing)}; give it under with:")
