"""Theorem 3.2, with Γ corrected: curves as sums over levels of S, at any horizon.

A solver of this kind says how it finds the levels. If it finds them only approximately, it gives
a coarser set as well, and the two sets' disagreement is the estimate of its error.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import numpy as np

from spectral_forgetting.curve import MAX_HORIZON, Floats, Ints, Progress, log_grid
from spectral_forgetting.tasks.factorised import Batch
from spectral_forgetting.tasks.ranks import TINY
from spectral_forgetting.theory.finite.problem import Problem
from spectral_forgetting.theory.finite.solver import ROUND_OFF, Solver
from spectral_forgetting.theory.values import Trace, Values

# A term that has fallen this far below the top one, as a natural logarithm, is far under round-off.
_NEGLIGIBLE = -70
# The error is taken to be this many times the distance between the fine and the coarse value,
# and never less than this share of the value.
_SAFETY, _LEAST_TRUNCATION = 3, 2e-6
COMPARED = log_grid(1, MAX_HORIZON, 7)
# Matrices that share one product with a basis.
_CHUNK = 24


@dataclass(frozen=True, eq=False)
class Modes:
    """Orthonormal eigenmatrices of S, or stand-ins for them, as mixtures of packed matrices."""

    logs: Floats  # natural logarithms of the levels, which keep the digits of a small gap
    basis: Floats
    mix: Floats | None = None  # None: the basis holds the eigenmatrices themselves

    def mixed(self, per_matrix: Floats) -> Floats:
        """From what is linear in each matrix of the basis, the same for each mode."""
        return per_matrix if self.mix is None else self.mix @ per_matrix[: len(self.basis)]

    def coefficients(self, packed: Floats) -> Floats:
        """⟨Y, A⟩, with one row for each mode Y."""
        return self.mixed(self.basis @ packed.T)


@dataclass(frozen=True, eq=False)
class Lookback:
    """Modes Y that carry some tasks' losses, each with Σⱼ pⱼ·⟨Cⱼ, Y⟩·(what task j makes of Y)."""

    tasks: list[Batch]
    logs: Floats
    pulled: Floats


# Takes tasks, and pairs of their weights and a matrix. Gives a row for each pair, linear in both.
Pull = Callable[[list[Batch], Iterator[tuple[Floats, Floats]]], Floats]


class Expansion(Solver):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.coordinates = problem.operator.coordinates
        self._forward: list[Modes] = []
        self._forgetting: Trace | None = None

    @abstractmethod
    def _modes_of_start(self, progress: Progress) -> list[Modes]:
        """Modes in which Sᵏ(A₀) can be expanded: the finest set first."""

    @abstractmethod
    def _lookbacks(self, pull: Pull, progress: Progress) -> Iterator[list[Lookback]]:
        """For groups of tasks that together are all of them: one lookback for each set."""

    @property
    @abstractmethod
    def _level_error(self) -> float:
        """The round-off in the logarithm of a leading level."""

    def forward(self, progress: Progress) -> list[Modes]:
        if not self._forward:
            self._forward = self._modes_of_start(progress)
        return self._forward

    def per_mode(self, sets: list[Modes], linear: Callable[[Floats], Floats]) -> list[Floats]:
        """A linear function of each mode, for sets whose bases all begin the first one's."""
        values = np.array([linear(self.coordinates.unpack(row)) for row in sets[0].basis])
        return [modes.mixed(values) for modes in sets]

    @cached_property
    def _start(self) -> Floats:
        return self.coordinates.pack(self.problem.start.moment)

    def betas(self, progress: Progress) -> list[tuple[Floats, Floats]]:
        """For each set: the logarithms of the levels r, and β_rs."""
        forward, operator = self.forward(progress), self.problem.operator
        excited = [modes.coefficients(self._start) for modes in forward]

        def pull(tasks: list[Batch], pairs: Iterator[tuple[Floats, Floats]]) -> Floats:
            kept = (self.coordinates.pack(operator.kept(tasks, *pair)) for pair in pairs)
            rows = []
            while chunk := list(islice(kept, _CHUNK)):
                rows.append(np.array(chunk) @ forward[0].basis.T)
            return np.vstack(rows)

        logs: list[list[Floats]] = [[] for _ in forward]
        betas: list[list[Floats]] = [[] for _ in forward]
        for lookbacks in self._lookbacks(pull, progress):
            for index, lookback in enumerate(lookbacks):
                logs[index].append(lookback.logs)
                betas[index].append(forward[index].mixed(lookback.pulled.T).T * excited[index])
        return [(np.concatenate(r), np.vstack(beta)) for r, beta in zip(logs, betas, strict=True)]

    def forgetting(self, progress: Progress) -> Trace:
        if self._forgetting is None:
            self._forgetting = self._forgetting_trace(progress)
        return self._forgetting

    def _forgetting_trace(self, progress: Progress) -> Trace:
        # After an exact fit the last task has no loss, so the sum over t stops at k − 1.
        skipped = int(self.problem.tasks.exact_fit)
        sums = [
            _PairSum(logs, modes.logs, beta * np.exp(skipped * logs)[:, None])
            for (logs, beta), modes in zip(
                self.betas(progress), self.forward(progress), strict=True
            )
        ]

        def curve(pairs: _PairSum, horizons: Ints) -> Values:
            return pairs.at(np.maximum(horizons - skipped, 1)).times_ten_to(-np.log10(horizons))

        curves: list[Trace] = [partial(curve, pairs) for pairs in sums]
        return self._with_errors(curves, self.problem.mean_loss_norm, lag=1)

    def losses(self, batches: list[Batch], progress: Progress) -> Trace:
        forward = self.forward(progress)
        norms = np.concatenate([batch.loss_norms for batch in batches])[:, None]
        seen = self.per_mode(
            forward, lambda y: np.concatenate([b.moment_losses(y) for b in batches])
        )
        curves: list[Trace] = [
            partial(level_sum, modes.logs, losses.T * modes.coefficients(self._start))
            for modes, losses in zip(forward, seen, strict=True)
        ]
        return self._with_errors(curves, norms, lag=0)

    def _with_errors(self, curves: list[Trace], norms: Floats | float, lag: int) -> Trace:
        """The finest curve, which falls as ρ^(k − lag). Each has Σ|term| in the place of its error."""
        problem, truncation = self.problem, disagreement(curves)

        def trace(horizons: Ints) -> Values:
            fine, steps = curves[0](horizons), horizons - lag
            # Round-off in the levels grows k-fold in every term, and cancels in none.
            drift = fine.error * (ROUND_OFF + steps * self._level_error)
            values = fine.with_error(drift + truncation(horizons) * np.abs(fine.scaled))
            # Round-off in the coefficients can wake the slowest mode, whatever its true share is.
            log10_powers = steps * (problem.log_rate / math.log(10))
            return values + Values.of(0, ROUND_OFF * norms * problem.start_norm, log10_powers)

        return trace


def disagreement(curves: list[Trace]) -> Callable[[Ints], Floats]:
    """The relative error of a fine curve, judged by a coarse one if there is one.

    The two cross here and there, so it is their largest distance within a factor of 2 in k.
    """
    if len(curves) == 1:
        return lambda horizons: np.zeros(len(horizons))
    fine, coarse = (curve(COMPARED) for curve in curves)
    with np.errstate(over="ignore"):
        distances = _SAFETY * fine.distance(coarse) / np.maximum(np.abs(fine.scaled), TINY)
    distances = np.clip(distances, _LEAST_TRUNCATION, 1e30)

    def near(horizons: Ints) -> Floats:
        places = np.searchsorted(COMPARED, horizons)[:, None] + np.arange(-2, 2)
        return distances.take(places, axis=-1, mode="clip").max(axis=-1)

    return near


def level_sum(logs: Floats, weights: Floats, horizons: Ints) -> Values:
    """Σₛ weightₛ·ρₛᵏ, with Σₛ |weightₛ|·ρₛᵏ in the place of its error."""
    top = logs.max()
    powers = np.exp(np.outer(logs - top, horizons))
    return Values.of(weights @ powers, np.abs(weights) @ powers, horizons * top / math.log(10))


class _PairSum:
    """Σ weight_rs·Σᵢ ρ_rⁱ·ρ_s^(m−1−i) over i < m, as ρ^(m−1)·(1 − qᵐ)/(1 − q) for each pair."""

    def __init__(self, row_logs: Floats, column_logs: Floats, weights: Floats) -> None:
        larger = np.maximum.outer(row_logs, column_logs).ravel()
        order = np.argsort(-larger)
        self._top = larger[order[0]]
        self._drops = self._top - larger[order]
        # Kept off 0, log q covers equal levels as well; expm1 keeps near ones from cancelling.
        distances = np.abs(np.subtract.outer(row_logs, column_logs)).ravel()
        self._log_q = -np.maximum(distances[order], 1e-100)
        self._weights = weights.ravel()[order] / np.expm1(self._log_q)

    def at(self, counts: Ints) -> Values:
        """With Σ|term| in the place of its error."""
        totals, sizes = [], []
        for count in counts.tolist():
            alive = np.searchsorted(self._drops, -_NEGLIGIBLE / max(count - 1, 1e-9), "right")
            terms = np.exp((1 - count) * self._drops[:alive])
            terms *= np.expm1(count * self._log_q[:alive])
            terms *= self._weights[:alive]
            totals.append(terms.sum())
            sizes.append(np.abs(terms, terms).sum())
        return Values.of(totals, sizes, (counts - 1) * self._top / math.log(10))
