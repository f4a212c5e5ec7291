"""Curves over horizons, kept as logarithms because forgetting soon leaves float64's range."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
# Called with the work done and the total, which is None while it is unknown.
Progress = Callable[[int, int | None], None]

# Round-off in ρ grows k-fold in ρᵏ, so later horizons would keep under four digits.
MAX_HORIZON = 10**12


@dataclass(frozen=True, eq=False)
class Curve:
    """Values at sorted, distinct horizons, and the method that gave them.

    `log10` is −inf only for an exact zero, and NaN where round-off hides the value.
    """

    horizons: Ints
    log10: Floats
    method: str

    @property
    def values(self) -> Floats:
        """The plain values, which may underflow to 0."""
        with np.errstate(under="ignore", over="ignore"):
            return 10.0**self.log10


@dataclass(frozen=True, eq=False)
class Estimate(Curve):
    """The mean of independent `samples`: paths, or groups of paths for the resampled method.

    `effective_sample_size` is (Σx)²/Σx², the number of samples that the mean really rests on.
    Both it and `relative_standard_error` are NaN where they are undefined.
    """

    relative_standard_error: Floats
    effective_sample_size: Floats
    samples: int

    def log10_interval(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """The ends of Student's t interval; the lower is −inf where the interval reaches 0."""
        from scipy.special import stdtrit

        if not 0 < confidence < 1:
            raise ValueError(f"confidence must lie between 0 and 1, got {confidence}")
        reach = stdtrit(self.samples - 1, (1 + confidence) / 2) * self.relative_standard_error
        return self.log10 + log10(np.maximum(1 - reach, 0)), self.log10 + log10(1 + reach)


def log10(values: ArrayLike) -> Floats:
    """The logarithm, quietly −inf at 0 and NaN below it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log10(values)


def local_rates(curve: Curve) -> Floats:
    """Appendix D's decay per step between adjacent horizons; NaN next to a zero."""
    logs = np.where(np.isfinite(curve.log10), curve.log10, np.nan)
    return 10.0 ** (np.diff(logs) / np.diff(curve.horizons))


def checked_horizons(horizons: ArrayLike) -> Ints:
    """The horizons as sorted, distinct integers."""
    given = np.ravel(horizons)
    if given.size == 0 or given.dtype.kind not in "iuf":
        raise ValueError(f"horizons must be a list of whole numbers, got {horizons!r}")
    allowed = (given >= 1) & (given <= MAX_HORIZON) & (given == np.floor(given))
    if not allowed.all():
        raise ValueError(
            f"horizons must be whole numbers from 1 to {MAX_HORIZON:.0e}, got {given[~allowed][0]}"
        )
    return np.unique(given.astype(np.int64))


def no_progress(done: int, total: int | None) -> None:
    """The progress callback of a caller who gave none."""
