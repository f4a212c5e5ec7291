"""From a dataset to an analysis: the law, its target, its rates, and what to beware of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from spectral_forgetting.analysis.curves import CurveFinder, Stages
from spectral_forgetting.analysis.dataset import Dataset
from spectral_forgetting.analysis.result import Analysis, Task
from spectral_forgetting.curve import Floats, Ints
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.theory.geometry import Geometry, unit_rows

# Data saved with five or six digits turn a singular value of 0 into one below this share.
_TINY_SINGULAR_VALUE = 1e-4


@dataclass(frozen=True)
class Options:
    horizons: Ints | None = None
    tolerance: float = 1e-3
    sampling: str = "uniform"
    block_size: int | None = None
    rank_tolerance: float | None = None
    fit_targets: bool = False
    trajectories: int = 4000
    seed: int = 0


def analyze(name: str, dataset: Dataset, options: Options, stage: Stages) -> Analysis:
    if options.fit_targets and dataset.y is None:
        raise ValueError("--fit-targets needs a y: give a y column or array, or --rhs")
    groups = dataset.groups(options.block_size)
    weights = np.ones(len(groups))
    if options.sampling == "norm":
        squares = np.sum((dataset.features / np.abs(dataset.features).max()) ** 2, 1, dtype=float)
        weights = np.array([squares[rows].sum() for rows in groups.values()])

    stage("Ranks")
    law = FiniteLaw(
        (dataset.features[rows] for rows in groups.values()),
        probabilities=weights / weights.sum(),
        rank_tolerance=options.rank_tolerance,
    )
    geometry = law._theory.geometry
    target: Any = "random"
    residual = None
    if dataset.y is not None:
        solution, residual, fits = _solve(dataset.features, dataset.y, geometry)
        target = "solution" if fits else "least squares" if options.fit_targets else "none fits"
        law = law._with_target(solution)

    ranks = {int(task): batch.rank for batch in geometry.batches for task in batch.tasks}
    tasks = [
        Task(
            name=label, rows=len(rows), rank=ranks.get(j, 0), probability=geometry.probabilities[j]
        )
        for j, (label, rows) in enumerate(groups.items())
    ]
    gap = law.visible_gap(progress=stage("Rate"))
    finder = CurveFinder(law, options.tolerance, options.trajectories, options.seed, stage)
    return Analysis(
        file=name,
        tasks=tasks,
        feature_names=dataset.feature_names,
        dimension=law.dimension,
        span=geometry.size,
        sampling=options.sampling,
        rank_tolerance=geometry.cut.tolerance,
        smallest_kept_singular_value=geometry.cut.smallest_kept,
        target=target,
        relative_residual=residual,
        rho=law.rate(),
        visible_gap=gap,
        classical_gap=min(geometry.visibility[-1], 1),
        tolerance=options.tolerance,
        warnings=[*dataset.warnings, *_warnings(tasks, geometry)],
        **({} if target == "none fits" else finder.find(options.horizons)),
    )


def _solve(features: Floats, y: Floats, geometry: Geometry) -> tuple[Floats, float, bool]:
    """The shortest best-fitting w, its residual as a share of ‖y‖, and whether it fits exactly."""
    if not y.any():
        return np.zeros(features.shape[1]), 0.0, True
    direction, size = unit_rows(y)
    # Rows of length 1 have the same solutions, and keep a small row from being overlooked.
    rows, lengths = unit_rows(features)
    rows, scaled = rows @ geometry.span.T, direction / lengths
    solution = np.linalg.lstsq(rows, scaled, rcond=0)[0]

    # A misfit that the rounding of the data explains is no misfit.
    rounding = max(1e-11, 10 * np.finfo(y.dtype).eps, geometry.cut.largest_dropped * 10)
    rounding = max(rounding, 10 * np.finfo(features.dtype).eps)
    allowed = min(
        rounding * np.sqrt(len(y)) * np.linalg.norm(solution), 1e-3 * np.linalg.norm(scaled)
    )
    fits = bool(np.linalg.norm(rows @ solution - scaled) <= allowed)
    rows *= lengths[:, None]
    if not fits:
        solution = np.linalg.lstsq(rows, direction, rcond=0)[0]
    residual = float(np.linalg.norm(rows @ solution - direction))
    return size * solution @ geometry.span, residual, fits


def _warnings(tasks: list[Task], geometry: Geometry) -> Iterator[str]:
    def named(chosen: list[str]) -> str:
        return ", ".join(map(repr, chosen[:6])) + f" and {len(chosen) - 6:,} more" * (
            len(chosen) > 6
        )

    if full := [task.name for task in tasks if task.rank == geometry.span.shape[1]]:
        yield (
            f"Full-rank tasks, outside the paper's regime: {named(full)}. One of them solves the "
            "whole problem; the numbers here remain valid."
        )
    if geometry.cut.smallest_kept < _TINY_SINGULAR_VALUE:
        yield (
            f"A tiny singular value, {geometry.cut.smallest_kept:.1e} of the largest, was kept and "
            "decides the answer. If it is only the rounding of the data, pass "
            f"--rank-tolerance {_TINY_SINGULAR_VALUE:g}."
        )
    spellings: dict[str, list[str]] = {}
    for task in tasks:
        plain = " ".join(normalize("NFKC", task.name).casefold().split()).rstrip(".")
        spellings.setdefault(plain, []).append(task.name)
    if alike := [name for names in spellings.values() if len(names) > 1 for name in names]:
        yield f"These names look alike, but were taken for separate tasks: {named(alike)}."
