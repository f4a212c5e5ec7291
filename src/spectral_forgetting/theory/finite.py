"""Exact curves of a finite law: the choice of method, exact zeros, and what round-off hides."""

import math
from functools import cached_property

import numpy as np

from spectral_forgetting.curve import Curve, Floats, Ints, Progress, log10, no_progress
from spectral_forgetting.theory import gap, recursion
from spectral_forgetting.theory.bounds import exponential_bound, log10_powers
from spectral_forgetting.theory.expansion import MAX_SPAN, Expansion
from spectral_forgetting.theory.geometry import Geometry, unit_rows
from spectral_forgetting.theory.operator import application_cost, commute
from spectral_forgetting.theory.spectrum import Spectrum

# A value below this share of its bound is not told apart from round-off.
RESOLUTION = 1e-13
# In floating-point operations: about a quarter of an hour on one core.
MAX_WORK = 3e13
# The recursion keeps one n × n matrix per task.
MAX_RECURSION_ENTRIES = 100_000_000


class FiniteTheory:
    """The tasks' geometry with a target, or with the average over unit targets."""

    def __init__(self, geometry: Geometry, target: Floats | None) -> None:
        self.geometry = geometry
        self._gap: float | None = None
        self._expansion: Expansion | None = None

        # The target is split into its size and a direction, whose visible part is `direction`.
        self.direction: Floats | None = None
        self.log10_size = 0.0
        self.hidden_share = geometry.unseen / geometry.span.shape[1]
        if target is not None:
            whole, length = unit_rows(target)
            seen = geometry.span @ whole
            self.direction = seen if np.linalg.norm(seen) > 1e-15 else np.zeros_like(seen)
            self.log10_size = 2 * math.log10(length)
            hidden = float(np.sum((whole - seen @ geometry.span) ** 2))
            self.hidden_share = hidden if geometry.unseen and hidden > RESOLUTION**2 else 0.0
        self.log10_loss_unit = self.log10_size + 2 * math.log10(geometry.unit)

    @cached_property
    def start(self) -> Floats:
        """E[e₀e₀ᵀ] on the span, for a target of length 1."""
        if self.direction is None:
            return np.eye(self.geometry.size) / self.geometry.span.shape[1]
        return np.outer(self.direction, self.direction)

    def visible_gap(self, progress: Progress = no_progress) -> float:
        if self._gap is None:
            self._gap = gap.visible_gap(self.geometry, progress)
        return self._gap

    def expansion(self, progress: Progress = no_progress) -> Expansion:
        if self._expansion is None:
            self._expansion = Expansion(self.geometry, self.start, progress)
        return self._expansion

    def spectrum(self, progress: Progress) -> Spectrum:
        scale = 0.0 if self.never_forgets else np.power(10.0, self.log10_loss_unit)
        return self.expansion(progress).spectrum(scale)

    @cached_property
    def solved_at_once(self) -> bool:
        """Whether any one task removes all the visible error."""
        if self.direction is None:
            return all(batch.rank == self.geometry.size for batch in self.geometry.batches)
        error = self.direction
        allowed = 1e-15 * np.linalg.norm(error)
        return all(
            np.all(np.abs(error - np.einsum("jr,jrn->jn", b.bases @ error, b.bases)) <= allowed)
            for b in self.geometry.batches
        )

    @cached_property
    def never_forgets(self) -> bool:
        """Proposition 4.6, or no error left to forget with."""
        return self.solved_at_once or commute(self.geometry)

    def log10_bound_scale(self, *, visible: bool) -> float:
        """log₁₀ ‖w*w*ᵀ‖_F·E‖C‖_F, for the target's visible part or for all of it."""
        geometry = self.geometry
        covariance = sum(
            geometry.probabilities[b.tasks] @ np.linalg.norm(b.factors @ b.factors.mT, axis=(1, 2))
            for b in geometry.batches
        )
        target = float(np.linalg.norm(self.start))
        if not visible and self.direction is None:
            target = geometry.span.shape[1] ** -0.5
        elif not visible:
            target += self.hidden_share
        return float(log10(target * covariance)) + self.log10_loss_unit

    def forgetting(self, horizons: Ints, progress: Progress = no_progress) -> Curve:
        if self.never_forgets:
            return Curve(horizons, np.full(len(horizons), -np.inf), "exact: no task is disturbed")
        if self._prefers_expansion(horizons, self._recursion_matrices):
            method = "exact: spectral expansion (Theorem 3.2, corrected)"
            logs = np.array([*map(self.expansion(progress).log10_forgetting, horizons.tolist())])
        else:
            method = "exact: operator recursion (Theorem 3.1)"
            logs = recursion.log10_forgetting(*self._recursion(horizons), progress)[horizons - 1]
        scale = self.log10_bound_scale(visible=True)
        bound = exponential_bound(horizons, self.visible_gap(), scale)
        return Curve(horizons, _resolved(logs + self.log10_loss_unit, bound.log10), method)

    def visible_error(self, horizons: Ints, progress: Progress = no_progress) -> Curve:
        """E‖eₖ‖² on the span."""
        if self.solved_at_once:
            return Curve(horizons, np.full(len(horizons), -np.inf), "exact: one task solves it")
        if self._prefers_expansion(horizons, 1):
            method = "exact: spectral expansion"
            logs = np.array([*map(self.expansion(progress).log10_squared_error, horizons.tolist())])
        else:
            method = "exact: operator recursion"
            logs = recursion.log10_squared_error(*self._recursion(horizons), progress)[horizons - 1]
        scale = log10_powers(self.visible_gap(), horizons) + log10(np.trace(self.start))
        return Curve(horizons, _resolved(logs, scale) + self.log10_size, method)

    def squared_error(self, horizons: Ints, progress: Progress) -> Curve:
        """E‖eₖ‖², with the part of the target that no task sees."""
        visible = self.visible_error(horizons, progress)
        if not self.hidden_share:
            return visible
        seen = np.nan_to_num(10.0 ** (visible.log10 - self.log10_size))
        return Curve(horizons, log10(seen + self.hidden_share) + self.log10_size, visible.method)

    def _recursion(self, horizons: Ints) -> tuple[Geometry, Floats, float, int]:
        rate = max(1 - self.visible_gap(), float(np.finfo(float).eps))
        return self.geometry, self.start, rate, int(horizons[-1])

    @property
    def _recursion_matrices(self) -> int:
        return int(np.count_nonzero(self.geometry.probabilities)) + 1

    def forgetting_work(self, last: int) -> float:
        """The operations that the recursion needs for F up to horizon `last`."""
        return self._recursion_work(last - 1, self._recursion_matrices)

    def error_work(self, last: int) -> float:
        """The operations that the recursion needs for the squared error up to horizon `last`."""
        return self._recursion_work(last, 1)

    def _recursion_work(self, steps: int, matrices: int) -> float:
        if matrices * self.geometry.size**2 > MAX_RECURSION_ENTRIES:
            return math.inf
        return steps * matrices * application_cost(self.geometry)

    def _prefers_expansion(self, horizons: Ints, matrices: int) -> bool:
        """Whether the expansion is the cheaper method; refuses when neither is within reach."""
        size, last = self.geometry.size, int(horizons[-1])
        stepwise = self._recursion_work(last, matrices)
        if size <= MAX_SPAN:
            modes = math.comb(size + 1, 2)
            setup = 3 * modes * application_cost(self.geometry) + 12 * modes**3
            return (0 if self._expansion else setup) + 300 * modes**2 * len(horizons) < stepwise
        if stepwise > MAX_WORK:
            raise ValueError(
                f"the exact curve up to k = {last:,} is out of reach for a span of {size} (limits: "
                f"a span of {MAX_SPAN} at any horizon; otherwise {MAX_WORK:.0e} operations and "
                f"tasks × span² ≤ {MAX_RECURSION_ENTRIES:.0e}); use "
                'simulate(..., method="resampled"), upper_bound() or visible_gap() instead'
            )
        return False


def _resolved(logs: Floats, log10_bound: Floats) -> Floats:
    return np.where(logs >= log10_bound + math.log10(RESOLUTION), logs, np.nan)
