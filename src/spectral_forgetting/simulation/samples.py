"""What a simulator measures, and how much of that may be round-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from spectral_forgetting.curve import Floats, log10

# Less than this share of a squared length is round-off.
VANISHED = 1e-26


@dataclass(frozen=True, eq=False)
class Samples:
    log10: Floats  # samples × quantities × horizons
    log10_noise: Floats  # a bound on the round-off, summed over the paths
    log10_squares: Floats  # the paths' squared values, summed

    @classmethod
    def of_paths(cls, logs: Floats, log10_noise: Floats, *, grouped: bool) -> Self:
        """One sample for each path, or their mean as one sample."""
        samples = _log10_sum(logs)[None] - np.log10(len(logs)) if grouped else logs
        return cls(samples, _log10_sum(log10_noise), _log10_sum(2 * logs))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        noise = _log10_sum(np.array([part.log10_noise for part in parts]))
        squares = _log10_sum(np.array([part.log10_squares for part in parts]))
        return cls(np.concatenate([part.log10 for part in parts]), noise, squares)


def shadow(size: int) -> Floats:
    """A generic vector of the size of the first error's round-off.

    Learning moves it beside the error. Where the true error dies faster than the slowest mode,
    round-off in that mode takes over, and the shadow shows when.
    """
    vector = np.random.default_rng(0).standard_normal(size)
    return 1e-14 * vector / np.linalg.norm(vector)


def _log10_sum(logs: Floats) -> Floats:
    largest = logs.max(axis=0)
    largest = np.where(np.isfinite(largest), largest, 0)
    return largest + log10(np.sum(10.0 ** (logs - largest), axis=0))
