"""A finite law's two curves and their landmarks: exact where that is affordable, else resampled."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from spectral_forgetting.analysis.result import Curves, Peak, Settling
from spectral_forgetting.curve import MAX_HORIZON, Curve, Estimate, Floats, Ints, Progress, log10
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.simulation.blocks import block_sizes, combine, run_blocks
from spectral_forgetting.simulation.finite import FiniteChain, SquaredErrorChain
from spectral_forgetting.simulation.particles import ParticleSimulator
from spectral_forgetting.theory import landmarks
from spectral_forgetting.theory.bounds import log10_powers
from spectral_forgetting.theory.expansion import MAX_SPAN
from spectral_forgetting.theory.finite import MAX_WORK

# In floating-point operations, so that the choice is the same on every machine. One core does
# about 2·10¹² in a minute.
_EXACT_WORK = 5e12
_DEFAULT_WORK = 6e11
# Starts a named stage of long work, and gives its progress callback.
Stages = Callable[[str], Progress]


@dataclass
class CurveFinder:
    law: FiniteLaw
    tolerance: float
    trajectories: int
    seed: int
    stage: Stages

    def __post_init__(self) -> None:
        self._theory = self.law._theory
        self._level = math.log10(self.tolerance)
        self._small = self._theory.geometry.size <= MAX_SPAN

    def find(self, asked: Ints | None) -> dict[str, Any]:
        """The fields of an analysis that concern its curves."""
        peak, forgets, solves = self._landmarks()
        settled = [s.exact or s.by_bound or MAX_HORIZON for s in (forgets, solves)]
        horizons = self._default_horizons(max(settled)) if asked is None else asked
        last = int(horizons[-1])

        exact = self._forgetting_is_exact(last, _EXACT_WORK)
        if self._small:
            drawn = landmarks.log_grid(1, max(last, *settled))
        else:
            drawn = landmarks.log_grid(1, last, 16 if exact else 2)
        grid = np.union1d(horizons, np.r_[drawn, peak.horizon if peak else 1])
        # The recursion passes every horizon anyway, so the peak is sought among all of them.
        every = np.arange(1, last + 1) if exact and not self._small else grid

        forgetting = self._forgetting(every, exact)
        error = self._squared_error(
            grid, self._small or self._theory.error_work(last) <= _EXACT_WORK
        )
        sampled = [isinstance(curve, Estimate) for curve in (forgetting, error)]
        peak = peak or self._largest(forgetting, exact)
        shown = self._at(horizons, forgetting, error)
        return dict(shown) | {
            "method": "resampled" if sampled[0] else "exact",
            "squared_error_method": "resampled" if sampled[1] else "exact",
            "trajectories": self.trajectories if any(sampled) else None,
            "seed": self.seed if any(sampled) else None,
            "unresolved_forgetting": horizons[np.isnan(shown.log10_forgetting)].tolist(),
            "unresolved_squared_error": horizons[np.isnan(shown.log10_squared_error)].tolist(),
            "peak": peak,
            "forgetting_settles": forgets,
            "squared_error_settles": solves,
            "grid": self._at(grid, forgetting, error),
        }

    def _landmarks(self) -> tuple[Peak | None, Settling, Settling]:
        theory = self._theory
        forgets = Settling(exact=None, by_bound=self._bound_settles(self._forgetting_bound))
        solves = Settling(exact=None, by_bound=self._bound_settles(self._error_bound))
        if theory.never_forgets:
            forgets.exact = 1
        if theory.solved_at_once:
            solves.exact = 1
        if not self._small or theory.solved_at_once:
            return None, forgets, solves

        expansion = theory.expansion(self.stage("Spectrum"))
        horizon = landmarks.first_under(
            expansion.log10_squared_error, self._level - theory.log10_size
        )
        solves.exact = _if_resolved(horizon, theory.visible_error)
        if theory.never_forgets:
            return None, forgets, solves

        self.stage("Peak and tolerance")
        curve, envelope = cache(expansion.log10_forgetting), expansion.log10_envelope
        top = landmarks.peak(curve, envelope)
        horizon = landmarks.stays_under(curve, envelope, self._level - theory.log10_loss_unit, top)
        forgets.exact = _if_resolved(horizon, theory.forgetting)
        [height] = theory.forgetting(np.array([top])).log10
        found = Peak(horizon=top, log10_forgetting=height, method="exact")
        return found if math.isfinite(height) else None, forgets, solves

    def _forgetting_bound(self, horizons: Ints) -> Floats:
        """Theorem 4.2 without its factor (k − 1)/k, so that it only falls."""
        scale = self._theory.log10_bound_scale(visible=True)
        return log10_powers(self._theory.visible_gap(), horizons - 1) + scale

    def _classical_bound(self, horizons: Ints) -> Floats:
        theory = self._theory
        first = log10(np.trace(theory.start)) + theory.log10_size
        return log10_powers(theory.geometry.visibility[-1], horizons) + first

    def _error_bound(self, horizons: Ints) -> Floats:
        """The better of the classical bound and tr Sᵏ(A) ≤ √n·ρᵏ·‖A‖_F."""
        theory = self._theory
        scale = log10(math.sqrt(theory.geometry.size) * np.linalg.norm(theory.start))
        spectral = log10_powers(theory.visible_gap(), horizons) + scale + theory.log10_size
        return np.minimum(spectral, self._classical_bound(horizons))

    def _bound_settles(self, bound: Callable[[Ints], Floats]) -> int | None:
        horizon = landmarks.first_under(lambda k: bound(np.array([k]))[0], self._level)
        return horizon if horizon <= MAX_HORIZON else None

    def _default_horizons(self, settled: int) -> Ints:
        """Powers of 4 until both curves have settled, or as far as some twenty seconds allow."""
        powers = [4**n for n in range(1, 20) if 4 ** (n - 1) < max(settled, 64)]
        if not self._small:
            exact = [k for k in powers if self._forgetting_is_exact(k, _DEFAULT_WORK)]
            sampled = [k for k in powers if self._sampling_work(k) <= _DEFAULT_WORK]
            powers = exact if len(exact) >= min(3, len(sampled)) else sampled
            if self._theory.never_forgets:
                powers = [k for k in powers if self._theory.error_work(k) <= _DEFAULT_WORK]
        return np.array(powers or [4])

    def _forgetting_is_exact(self, last: int, budget: float) -> bool:
        theory = self._theory
        return self._small or theory.never_forgets or theory.forgetting_work(last) <= budget

    def _sampling_work(self, last: int) -> float:
        geometry = self._theory.geometry
        rank = max(batch.rank for batch in geometry.batches)
        per_task = 2000 * min(len(geometry.probabilities), 500) if rank > 1 else 0
        return self.trajectories * last * (geometry.size * (200 + 4 * rank) + per_task + 5000)

    def _forgetting(self, horizons: Ints, exact: bool) -> Curve:
        if exact:
            return self._theory.forgetting(horizons, self.stage("Forgetting"))
        chain = self.law._chain(FiniteChain, self._theory.log10_loss_unit)
        return self._resampled(chain, horizons, "Forgetting, resampled")

    def _squared_error(self, horizons: Ints, exact: bool) -> Curve:
        if exact or self._theory.solved_at_once:
            return self._theory.visible_error(horizons, self.stage("Squared error"))
        chain = self.law._chain(SquaredErrorChain, self._theory.log10_size)
        return self._resampled(chain, horizons, "Squared error, resampled")

    def _resampled(self, chain: FiniteChain, horizons: Ints, name: str) -> Estimate:
        sizes = block_sizes("resampled", self.trajectories)
        simulator = ParticleSimulator(chain, resample=True)
        reach = min(int(MAX_WORK / self._sampling_work(1)), simulator.longest_horizon(sizes[0]))
        if horizons[-1] > reach:
            raise ValueError(
                f"for a span of {self._theory.geometry.size}, {self.trajectories:,} paths reach "
                f"k = {reach:,} at most; lower --horizons or --trajectories"
            )
        samples = run_blocks(simulator, horizons, [self.seed], sizes, 0, self.stage(name))
        return combine("resampled", horizons, self.trajectories, samples)

    def _largest(self, forgetting: Curve, exact: bool) -> Peak | None:
        if not np.isfinite(forgetting.log10).any():
            return None
        top, last = np.nanargmax(forgetting.log10), forgetting.horizons[-1:]
        horizon, height = forgetting.horizons[top], forgetting.log10[top]
        if not exact:
            method = f"resampled: the largest of a few horizons up to k = {last[0]:,}"
        elif self._forgetting_bound(last)[0] <= height:
            method = "exact"
        else:
            method = f"exact: the largest value up to k = {last[0]:,}"
        return Peak(horizon=horizon, log10_forgetting=height, method=method)

    def _at(self, horizons: Ints, forgetting: Curve, error: Curve) -> Curves:
        def picked(curve: Curve, name: str) -> Any:
            values = getattr(curve, name, None)
            return None if values is None else values[np.isin(curve.horizons, horizons)].tolist()

        return Curves(
            horizons=horizons.tolist(),
            log10_forgetting=picked(forgetting, "log10"),
            relative_standard_error=picked(forgetting, "relative_standard_error"),
            log10_upper_bound=self.law.upper_bound(horizons, visible=True).log10.tolist(),
            log10_squared_error=picked(error, "log10"),
            squared_error_relative_standard_error=picked(error, "relative_standard_error"),
            log10_classical_bound=self._classical_bound(horizons).tolist(),
        )


def _if_resolved(horizon: int, curve: Callable[[Ints], Curve]) -> int | None:
    """The horizon of a crossing, unless round-off hides the last value above the level."""
    hidden = horizon > MAX_HORIZON or np.isnan(curve(np.array([max(horizon - 1, 1)])).log10[0])
    return None if hidden else horizon
