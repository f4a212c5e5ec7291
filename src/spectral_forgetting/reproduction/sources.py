"""The code that a job depends on: the package's modules that its own imports lead to."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# The one form of import that the package uses. Parsing the files would slow every idle run.
_IMPORT = re.compile(r"^from (spectral_forgetting\S*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(path: Path | str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def digests(paths: Iterable[Path | str]) -> dict[str, str]:
    return {str(path): digest(path) for path in paths}


@cache
def code_of(*modules: str) -> dict[str, str]:
    """The digest of each file, by its path. Modules are named within the package.

    An import inside a function is not followed, so a job that reaches one must name that module.
    """
    found: set[Path] = set()
    pending = [file for module in modules for file in _files(tuple(module.split(".")))]
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            pending += _imports(file)
    return digests(sorted(found))


@cache
def _imports(file: Path) -> list[Path]:
    files = []
    for module, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
        for name in re.findall(r"\w+", names):
            files += _files((*module.split(".")[1:], name))
    return files


def _files(parts: tuple[str, ...]) -> list[Path]:
    """What importing this dotted name runs. Its last part may be a function, and no module."""
    prefixes = (parts[:count] for count in range(len(parts) + 1))
    return [_modules()[prefix] for prefix in prefixes if prefix in _modules()]


@cache
def _modules() -> dict[tuple[str, ...], Path]:
    modules = {}
    for file in PACKAGE.rglob("*.py"):
        name = file.parent if file.stem == "__init__" else file.with_suffix("")
        modules[name.relative_to(PACKAGE).parts] = file
    return modules
