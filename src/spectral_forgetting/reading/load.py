"""From a file to a law: its tasks and labels, their probabilities, and how they are learned."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from os import PathLike
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from spectral_forgetting.checks import number_between, switch, whole_number
from spectral_forgetting.curve import Floats, Ints, Progress
from spectral_forgetting.laws import inputs
from spectral_forgetting.laws.description import Origin
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.learning.replay import Replay
from spectral_forgetting.learning.updates import UpdateLike, update_from
from spectral_forgetting.reading.dataset import Layout
from spectral_forgetting.reading.held_out import read_held_out
from spectral_forgetting.reading.readings import read_dataset, read_start
from spectral_forgetting.text import listing, plain_number, printable

File = str | PathLike[str]
Names = str | Sequence[str] | None
SAMPLINGS = ("uniform", "norm", "optimal")


class ReadingWarning(UserWarning):
    """Something in a file that was read as it stands, but looks like a slip."""


def load_tasks(
    path: File,
    *,
    block_size: int | None = None,
    rhs: File | None = None,
    fit_targets: bool = False,
    rank_tolerance: float | None = None,
    task_column: str | None = None,
    y_column: Names = None,
    ignore_column: Names = None,
    decimal: str | None = None,
    sampling: str = "uniform",
    probabilities: str | Mapping[str, float] | Sequence[float] | None = None,
    ridge: float | None = None,
    gradient_steps: int | None = None,
    step_size: float | None = None,
    relaxation: float | None = None,
    start: File | ArrayLike | None = None,
    classes: bool = False,
    test: File | None = None,
    test_rhs: File | None = None,
    update: UpdateLike = None,
    replay: int | None = None,
    keep_misfit: bool = False,
    minutes: float | None = None,
    warn: bool = True,
    progress: Progress | None = None,
) -> FiniteLaw:
    """The law of the tasks in a file. The options are those of `forgetting analyze` and `train`.

    The law's `origin` has the tasks' names, and what was assumed in reading. What looks like a slip
    in the file raises a warning, unless `warn` is off, which also saves factorising the tasks.
    `minutes` limits the search for optimal probabilities.
    """
    for name, value in ("fit_targets", fit_targets), ("classes", classes), ("warn", warn):
        switch(f"`{name}`", value)
    if sampling not in SAMPLINGS:
        raise ValueError(f"`sampling` must be one of {', '.join(SAMPLINGS)}, got {sampling!r}")
    if probabilities is not None and sampling != "uniform":
        raise ValueError("give `probabilities` or `sampling`, not both")
    if decimal not in (None, ".", ","):
        raise ValueError(f"`decimal` must be '.' or ',', got {decimal!r}")
    if rank_tolerance is not None:
        number_between("`rank_tolerance`", rank_tolerance, 1e-16, 0.5)
    if block_size is not None:
        block_size = whole_number("`block_size`", block_size, 1, 10**18)
    if test_rhs is not None and test is None:
        raise ValueError("`test_rhs` needs `test`")
    learning = _update(update, update_from(ridge, gradient_steps, step_size, relaxation), replay)

    column = None if task_column is None else str(task_column)
    names = _names(y_column), _names(ignore_column)
    layout = Layout(column, *names, decimal, needs_task=block_size is None, classes=classes)
    dataset = read_dataset(Path(path), layout, None if rhs is None else Path(rhs))
    if fit_targets and dataset.y is None:
        raise ValueError("`fit_targets` needs a y: give a y column or array, or `rhs`")
    features, y, groups = dataset.features, dataset.y, dataset.groups(block_size)
    if isinstance(start, str | PathLike):
        read = read_start(Path(start), features.shape[1], decimal)
        start = read.features
        dataset.notes += read.notes
        dataset.warnings += read.warnings
    first: ArrayLike | None = start
    held_out = None
    if test is not None:
        if y is None:
            raise ValueError("`test` needs a y for the tasks: give a y column or array, or `rhs`")
        beside = None if test_rhs is None else Path(test_rhs)
        held_out = read_held_out(Path(test), beside, layout, block_size, dataset)

    def law_with(chances: Floats | None, target: Floats | None = None) -> FiniteLaw:
        tasks = (features[_as_slice(rows)] for rows in groups.values())
        labels = None if y is None or target is not None else [y[rows] for rows in groups.values()]
        return FiniteLaw(
            tasks,
            target,
            chances,
            labels=labels,
            start=first,
            update=learning,
            test=held_out,
            rank_tolerance=rank_tolerance,
            keep_misfit=keep_misfit,
        )

    origin = Origin(Path(path).name, list(groups), dataset.feature_names, str(sampling))
    alike = _alike(list(groups), "tasks") + _alike(dataset.class_names or [], "classes")
    origin = replace(
        origin,
        class_names=dataset.class_names,
        notes=dataset.notes,
        warnings=dataset.warnings + alike,
    )
    chances = _by_norm(features, groups) if sampling == "norm" else None
    if probabilities is not None:
        chances, origin = _by_name(probabilities, list(groups)), replace(origin, sampling="given")
    if sampling == "optimal":
        optimum = law_with(None).optimal_probabilities(minutes=minutes, progress=progress)
        chances, origin = optimum.probabilities, replace(origin, optimum=optimum)

    law = law_with(chances)
    if fit_targets and (described := law.describe()).target == "none fits":
        floor = law.log10_floor() if law.has_rate() else None
        origin = replace(
            origin,
            target="least squares",
            relative_residual=described.relative_residual,
            log10_removed_floor=floor,
        )
        law = law_with(chances, described.solution)
    law.origin = origin
    for warning in origin.warnings if warn else []:
        warnings.warn(printable(f"{origin.file}: {warning}"), ReadingWarning, stacklevel=2)
    return law


def _update(own: UpdateLike, built_in: UpdateLike, replay: int | None) -> UpdateLike:
    if own is not None and built_in is not None:
        raise ValueError("give only one of `update`, `ridge`, `gradient_steps` and `relaxation`")
    return own or built_in if replay is None else Replay(replay, own or built_in)


def _alike(names: list[str], what: str) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        plain = " ".join(normalize("NFKC", name).casefold().split()).rstrip(".")
        spellings.setdefault(plain_number(plain) or plain, []).append(repr(name))
    if alike := [name for group in spellings.values() if len(group) > 1 for name in group]:
        return [f"These names look alike, but were taken for separate {what}: {listing(alike, 6)}."]
    return []


def _names(given: Names) -> list[str]:
    if given is None:
        return []
    is_several = isinstance(given, Sequence) and not isinstance(given, str)
    return [str(name) for name in given] if is_several else [str(given)]


def _as_slice(rows: Ints) -> Ints | slice:
    """Adjacent rows are taken as a view, which saves a copy of the data."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def _by_norm(features: Floats, groups: dict[str, Ints]) -> Floats:
    squares = np.sum(np.divide(features, np.abs(features).max(), dtype=float) ** 2, axis=1)
    weights = np.array([squares[rows].sum() for rows in groups.values()])
    return weights / weights.sum()


def _by_name(given: str | Mapping[str, float] | Sequence[float], names: list[str]) -> Floats:
    """From one number per task, in order or by name. As text: 0.2,0.8 or a=1/5,b=4/5."""
    if isinstance(given, str):
        entries = [entry.rpartition("=") for entry in given.split(",")]
        named = [name.strip() for name, sign, _ in entries if sign]
        values = [_fraction(value) for _, _, value in entries]
    elif isinstance(given, Mapping):
        named, values = [str(name) for name in given], list(given.values())
    else:
        named, values = [], list(np.ravel(given))

    if named:
        if unknown := [repr(name) for name in named if name not in names]:
            raise ValueError(
                f"`probabilities` names {listing(unknown)}, but the tasks are {listing(names)}"
            )
        if sorted(named) != sorted(names) or len(values) != len(names):
            raise ValueError(f"`probabilities` must name each task once: {listing(names)}")
        by_name = dict(zip(named, values, strict=True))
        values = [by_name[name] for name in names]
    return inputs.checked_probabilities(values, len(names))


def _fraction(text: str) -> float:
    try:
        return float(Fraction(text)) if "/" in text else float(text)
    except (ValueError, ZeroDivisionError):
        raise ValueError(
            f"`probabilities` has {text.strip()!r} for a number; write 0.2,0.8 or a=1/5,b=4/5"
        ) from None
