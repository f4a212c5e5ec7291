"""Cached results. A file holds named arrays for each of its job's few runs."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from spectral_forgetting.reproduction.job import Job

Arrays = dict[str, Any]
# A cached file, and the number of a run in it.
Share = tuple[str, int]


def save_runs(compute: Callable[[dict[str, Any]], Arrays], job: Job, outputs: list[Path]) -> None:
    arrays: Arrays = {}
    for number, run in enumerate(job.settings["runs"]):
        arrays |= {f"{number}.{name}": array for name, array in compute(run).items()}
    np.savez(outputs[0], **arrays)


class Loaded:
    """The arrays of some files. Damaged files are removed, so that the next run rebuilds them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._runs: dict[Share, Arrays] = {}
        damaged = []
        for path in paths:
            try:
                with Path(path).open("rb") as file, np.load(file) as arrays:
                    for label, array in arrays.items():
                        number, name = label.split(".")
                        self._runs.setdefault((path, int(number)), {})[name] = array
            except (BadZipFile, EOFError, ValueError):
                Path(path).unlink()
                damaged.append(path)
        if damaged:
            raise ValueError(
                f"removed the damaged cache file {', '.join(damaged)}; run again to rebuild it"
            )

    def __getitem__(self, share: Share) -> Arrays:
        return self._runs.get((share[0], share[1]), {})
