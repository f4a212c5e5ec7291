"""Cached results, each named by a hash of everything that decides it.

A name that exists is therefore never stale, and going back to earlier settings costs nothing.
"""

import hashlib
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.files import replacing

CACHE = Path("results/cache")
PACKAGE = Path(__file__).parents[1]


def sources(*parts: str) -> tuple[Path, ...]:
    """The package's files under these folders, or with these names."""
    paths = (PACKAGE / part for part in parts)
    return tuple(file for p in paths for file in (sorted(p.rglob("*.py")) if p.is_dir() else [p]))


EXACT_SOURCES = sources("curve.py", "tasks", "theory", "laws", "reproduction/cache.py")
SIMULATION_SOURCES = EXACT_SOURCES + sources("simulation")


def fingerprint(settings: Any, files: tuple[Path, ...]) -> str:
    text = json.dumps([settings, _code(files)], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@cache
def _code(files: tuple[Path, ...]) -> list[str]:
    from importlib.metadata import version  # slow to import, and jobs never need it

    digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return [*digests, version("numpy"), version("scipy")]


@dataclass(frozen=True, eq=False)
class Job:
    """One run of `script` on `settings`. Seconds and megabytes are estimates for a scheduler."""

    rule: str
    script: Path
    settings: dict[str, Any]
    sources: tuple[Path, ...]
    seconds: float = 10
    megabytes: float = 300

    @cached_property
    def key(self) -> str:
        return fingerprint(self.settings, (self.script, *self.sources))

    @property
    def path(self) -> Path:
        return CACHE / self.rule / f"{self.key}.npz"


def job_arguments() -> tuple[dict[str, Any], Path]:
    """What every job's script is started with: its settings, and the file to write."""
    print(sys.argv[1], flush=True)  # for the log, since a hash says nothing to a reader
    return json.loads(sys.argv[1]), Path(sys.argv[2])


def save(path: Path, **arrays: Any) -> None:
    with replacing(path) as draft:
        np.savez(draft, **arrays)


def load(paths: Iterable[Path]) -> list[dict[str, Floats]]:
    """The files' arrays. Damaged files are removed, so that the next run rebuilds them."""
    contents, damaged = [], []
    for path in paths:
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                contents.append(dict(arrays))
        except (BadZipFile, EOFError, ValueError):
            path.unlink()
            damaged.append(str(path))
    if damaged:
        sys.exit(f"Removed the damaged cache file {', '.join(damaged)}. Run again to rebuild it.")
    return contents
