"""Checks on what callers pass in. Each failure is a ValueError that names the argument."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spectral_forgetting.curve import Floats

Seed = int | Sequence[int]


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not (
        isinstance(value, Real) and low <= float(value) <= high and float(value).is_integer()
    ):
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, got {value!r}")
    return int(float(value))


def number_between(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not (isinstance(value, Real) and low <= float(value) <= high):
        raise ValueError(f"{name} must be a number from {low} to {high}, got {value!r}")
    return float(value)


def checked_seed(seed: Any) -> tuple[int, ...]:
    parts = tuple(seed) if isinstance(seed, Sequence) else (seed,)
    if not parts or not all(isinstance(part, Integral) and int(part) >= 0 for part in parts):
        raise ValueError(f"seed must be an integer from 0 up, or a tuple of them, got {seed!r}")
    return tuple(map(int, parts))


def real_array(name: str, given: ArrayLike) -> Floats:
    """Finite real numbers. float32 stays float32, since ranks are decided at that precision."""
    try:
        array = np.asarray(given)
    except ValueError:
        raise ValueError(f"{name} is ragged: give every row the same length") from None
    if array.dtype.kind not in "biuf":
        kind = "complex values" if array.dtype.kind == "c" else "values that are not numbers"
        raise ValueError(f"{name} holds {kind}: give a dense array of real numbers")
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(f"{name} holds {array[tuple(place)]} at {place}: give finite numbers")
    return array if array.dtype == np.float32 else array.astype(float, copy=False)


def checked_task(name: str, given: ArrayLike, dimension: int | None) -> Floats:
    """An n × d matrix; a flat list is one row."""
    task = np.atleast_2d(real_array(name, given))
    if task.ndim != 2 or task.size == 0:
        raise ValueError(f"{name} must be a matrix with rows and columns, got shape {task.shape}")
    if dimension not in (None, task.shape[1]):
        raise ValueError(f"{name} has {task.shape[1]} columns, but the dimension is {dimension}")
    return task


def checked_tasks(given: Iterable[ArrayLike]) -> list[Floats]:
    tasks: list[Floats] = []
    for number, task in enumerate(given):
        tasks.append(checked_task(f"task {number}", task, tasks[0].shape[1] if tasks else None))
    if not tasks:
        raise ValueError("a finite law needs at least one task")
    return tasks


def checked_rank_tolerance(given: Any) -> float:
    return number_between("rank_tolerance", given, 1e-16, 0.5)


def checked_target(given: ArrayLike, dimension: int | None) -> Floats:
    target = real_array("target", given).astype(float)
    if target.ndim != 1 or target.size == 0 or dimension not in (None, len(target)):
        raise ValueError(
            f"target must be a vector of {dimension or 'd'} numbers, got shape {target.shape}"
        )
    return target


def checked_probabilities(given: ArrayLike | None, count: int) -> Floats:
    if given is None:
        return np.full(count, 1 / count)
    values = np.array(given, dtype=object)
    if values.shape != (count,) or not all(isinstance(value, Real) for value in values):
        raise ValueError(f"probabilities must be one real number for each of the {count} tasks")
    values = values.astype(float)
    allowed = np.isfinite(values) & (values >= 0)
    if not allowed.all():
        task = np.argmin(allowed)
        raise ValueError(f"task {task} has probability {values[task]}: give one from 0 to 1")
    total = values.sum()
    if abs(total - 1) > 1e-6:
        raise ValueError(
            f"the probabilities of task 0 to task {count - 1} sum to {total:.9g}, and must sum to 1"
        )
    return values / total


def symmetric_matrix(given: ArrayLike, dimension: int) -> Floats:
    matrix = real_array("matrix", given).astype(float)
    if matrix.shape != (dimension, dimension):
        raise ValueError(f"matrix must be {dimension} × {dimension}, got shape {matrix.shape}")
    if np.abs(matrix - matrix.T).max() > 1e-6 * np.abs(matrix).max():
        raise ValueError(
            "matrix must be symmetric: S acts on symmetric matrices, so pass (A + Aᵀ)/2"
        )
    return (matrix + matrix.T) / 2
