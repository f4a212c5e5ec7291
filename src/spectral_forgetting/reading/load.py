"""From a dataset to a law: its tasks, their probabilities and its target."""

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.laws.description import Origin
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.reading.dataset import Dataset
from spectral_forgetting.tasks.ranks import default_tolerance, unit_rows


def law_of(
    name: str,
    dataset: Dataset,
    sampling: str,
    block_size: int | None,
    rank_tolerance: float | None,
    fit_targets: bool,
) -> FiniteLaw:
    if fit_targets and dataset.y is None:
        raise ValueError("--fit-targets needs a y: give a y column or array, or --rhs")
    features, groups = dataset.features, dataset.groups(block_size)
    weights = np.ones(len(groups))
    if sampling == "norm":
        squares = np.sum((features / np.abs(features).max()) ** 2, 1, dtype=float)
        weights = np.array([squares[rows].sum() for rows in groups.values()])

    solution, residual, target = None, None, "random"
    if dataset.y is not None:
        tolerance = rank_tolerance or default_tolerance([features])
        solution, residual, fits = _solve(features, dataset.y, tolerance)
        target = "solution" if fits else "least squares" if fit_targets else "none fits"
    tasks = (features[rows] for rows in groups.values())
    law = FiniteLaw(tasks, solution, weights / weights.sum(), rank_tolerance=rank_tolerance)
    law.origin = Origin(
        name, list(groups), dataset.feature_names, sampling, target, residual, [], dataset.warnings
    )
    return law


def _solve(features: Floats, y: Floats, tolerance: float) -> tuple[Floats, float, bool]:
    """The shortest best-fitting w, its residual as a share of ‖y‖, and whether it fits exactly."""
    direction, size = unit_rows(y)
    # Rows of length 1 have the same solutions, and keep a small row from being overlooked.
    rows, lengths = unit_rows(features)
    scaled = direction / lengths
    solution = np.linalg.lstsq(rows, scaled, rcond=tolerance)[0]

    # A misfit that the rounding of the data explains is no misfit.
    rounding = max(1e-11, 10 * np.finfo(y.dtype).eps, 10 * tolerance)
    allowed = min(
        rounding * np.sqrt(len(y)) * np.linalg.norm(solution), 1e-3 * np.linalg.norm(scaled)
    )
    fits = bool(np.linalg.norm(rows @ solution - scaled) <= allowed)
    rows *= lengths[:, None]
    if not fits:
        solution = np.linalg.lstsq(rows, direction, rcond=tolerance)[0]
    return size * solution, float(np.linalg.norm(rows @ solution - direction)), fits
