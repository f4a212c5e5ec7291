"""Reading a config and its overlays, with one plain message for whatever is wrong."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from spectral_forgetting.reproduction.config import Config, Section

_EMPTY_SECTIONS: dict[str, Any] = {name: {} for name, part in Config() if isinstance(part, Section)}


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, for the model to read: YAML alone takes 010 for 8."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                problem = f"the key {key.value} appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


def load_config(files: Iterable[Path], overrides: Mapping[str, Any]) -> Config:
    """Later files override earlier ones, key by key, and `overrides` come last."""
    return checked_config(reduce(merged, [*map(_read, files), overrides], _EMPTY_SECTIONS))


def checked_config(settings: Mapping[str, Any]) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise ValueError(_explain(error.errors()[0], settings)) from None


def merged(base: dict[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
    """Sections merge and lists are replaced. A section with nothing under it changes nothing."""
    result = dict(base)
    for given, value in overlay.items():
        key = str(given).lower()
        section = result[key] if isinstance(result.get(key), dict) else {}
        if isinstance(value, Mapping):
            result[key] = merged(section, value)
        elif value != "" or not isinstance(result.get(key), dict):
            result[key] = value
    return result


def _read(path: Path) -> Mapping[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = yaml.load(text, _Loader) or {}
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        line = mark.line if mark else 0
        shown = "".join(text.splitlines()[line : line + 1]).strip()
        raise ValueError(
            f"{path} is not valid YAML at line {line + 1}, {shown!r}: {error.problem}; "
            "write each key once as `key: value`, lists as [a, b], and indent with spaces"
        ) from None
    except yaml.YAMLError:
        raise ValueError(f"{path} holds characters that YAML forbids; save it as UTF-8") from None
    if not isinstance(settings, dict):
        raise ValueError(f"{path} must hold `key: value` lines, with a space after each colon")
    return settings


def _explain(error: Mapping[str, Any], settings: Any) -> str:
    """Follow the error's location down the model, to the key that it concerns."""
    if not error["loc"]:
        return str(error["ctx"]["error"])
    model: type[BaseModel] = Config
    path = []
    for key in error["loc"]:
        path.append(key)
        if key not in model.model_fields:
            close = get_close_matches(key, model.model_fields, n=1)
            hint = f" (did you mean {close[0]}?)" if close else ""
            allowed = ", ".join(model.model_fields)
            return f"unknown key {'.'.join(path)}{hint}; the keys allowed there are {allowed}"
        field, settings = model.model_fields[key], settings[key]
        inner = field.annotation
        if not (isinstance(settings, dict) and isinstance(inner, type)):
            break
        if not issubclass(inner, BaseModel):
            break
        model = inner
    shown = str(settings).replace("'", "")[:80] or "empty"
    return f"{'.'.join(path)} is {shown}; it must be {field.description}"
