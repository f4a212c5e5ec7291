"""Algorithm 1 with full matrices: draw a task, project the error, and measure the old losses.

One rollout serves every horizon, as in Appendix E. Two things differ from the pseudocode, and
neither changes the result. The error is rescaled to length 1, with its size kept as a logarithm,
so that it cannot underflow. And the tasks are not kept: Σₜ ℓₜ = eᵀ(Σₜ Cₜ)e needs only their sum.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spectral_forgetting.curve import Floats, Ints
from spectral_forgetting.simulation.blocks import VANISHED, Tick

# eᵀ(ΣC)e is round-off below this share of ΣC's largest entry.
_ROUND_OFF = 1e-14


@dataclass(frozen=True)
class LiteralSimulator:
    """`draw` gives a task as (Q, R): orthonormal rows that span it, and the loss as ‖Re‖²."""

    target: Callable[[np.random.Generator], Floats]
    draw: Callable[[np.random.Generator], tuple[Floats, Floats]]
    log10_unit: float = 0.0

    def __call__(self, horizons: Ints, paths: int, rng: np.random.Generator, tick: Tick) -> Floats:
        samples = np.full((paths, len(horizons)), -np.inf)
        for path in range(paths):
            measured = self._rollout(set(horizons.tolist()), rng)
            samples[path, : len(measured)] = measured
            tick(int(horizons[-1]))
        return samples + self.log10_unit

    def _rollout(self, horizons: set[int], rng: np.random.Generator) -> list[float]:
        """log₁₀ f(k) at each horizon, until the error vanishes."""
        error, log10_size = -self.target(rng), 0.0
        summed = np.zeros((len(error), len(error)))
        recent: list[Floats] = []  # added to the sum a few at a time, which is faster
        recent_rows, has_forgotten, measured = 0, False, []

        for step in range(1, max(horizons) + 1):
            basis, rows = self.draw(rng)
            error, before = error - (basis @ error) @ basis, error @ error
            size = error @ error
            if size <= VANISHED * before:
                break
            error /= math.sqrt(size)
            log10_size += math.log10(size)

            recent.append(rows)
            recent_rows += max(len(rows), 1)
            if step in horizons or recent_rows >= 2 * len(error):
                stacked = np.vstack(recent)
                summed += stacked.T @ stacked
                recent, recent_rows = [], 0
                loss = error @ summed @ error
                visible = loss > _ROUND_OFF * summed.diagonal().max()
                has_forgotten |= bool(visible)
                if step in horizons and visible:
                    measured.append(log10_size + math.log10(loss / step))
                elif step in horizons:  # a loss that was there and has faded is hidden, not 0
                    measured.append(math.nan if has_forgotten else -math.inf)
        return measured
