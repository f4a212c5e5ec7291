"""The code that a job depends on: the package's modules that its own imports lead to."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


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
    pending = [file for module in modules for file in _files(module.split("."))]
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            pending += _imports(file)
    return digests(sorted(found))


@cache
def _imports(file: Path) -> list[Path]:
    files = []
    for node in ast.parse(file.read_bytes(), file).body:
        if isinstance(node, ast.ImportFrom):
            package, *parts = (node.module or "").split(".")
            if package == PACKAGE.name:
                files += [each for name in node.names for each in _files([*parts, name.name])]
    return files


def _files(parts: list[str]) -> list[Path]:
    """What importing this dotted name runs. Its last part may be a function, and no module."""
    paths = [PACKAGE.joinpath(*parts[:count]) for count in range(len(parts) + 1)]
    candidates = [
        file for path in paths for file in (path / "__init__.py", path.with_suffix(".py"))
    ]
    return [file for file in candidates if _is_there(file)]


@cache
def _is_there(file: Path) -> bool:
    # By the listing, since some file systems would find Curve.py for curve.py.
    return file.parent.is_dir() and file in set(file.parent.iterdir())
