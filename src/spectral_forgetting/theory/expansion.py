"""Theorem 3.2 for a finite law, with Γ corrected: a small span, at any horizon."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spectral_forgetting.curve import Floats, Progress, log10
from spectral_forgetting.theory.geometry import Geometry
from spectral_forgetting.theory.operator import SymmetricCoordinates, apply
from spectral_forgetting.theory.spectrum import Spectrum, merge_modes

# S is a dense matrix of side n(n + 1)/2, so time grows as n⁶ and memory as n⁴.
MAX_SPAN = 64
# A mode that has fallen this far below the top one is far under the round-off.
_NEGLIGIBLE = 1e-30


class Expansion:
    """S's eigenvalues on the span, one per eigenvector, and β for each pair of them."""

    def __init__(self, geometry: Geometry, start: Floats, progress: Progress) -> None:
        if geometry.size > MAX_SPAN:
            raise ValueError(
                f"the dense spectrum is limited to a span of {MAX_SPAN} and these tasks span "
                f"{geometry.size}; use rate(), visible_gap() or forgetting() instead"
            )
        self._geometry = geometry
        self._coordinates = coordinates = SymmetricCoordinates(geometry.size)
        count = coordinates.count

        def image(vector: Floats, weights: Floats, done: int) -> Floats:
            progress(done + 1, 2 * count)
            return coordinates.pack(apply(geometry, coordinates.unpack(vector), weights))

        dense = np.eye(count)
        for index, axis in enumerate(dense):
            dense[index] = image(axis, geometry.probabilities, index)
        levels, vectors = np.linalg.eigh(dense)
        self.levels = np.clip(levels[::-1], 0, 1)
        self._vectors = np.ascontiguousarray(vectors.T[::-1])

        # β_rs = ⟨Σⱼ pⱼ⟨Cⱼ, Y_r⟩·PⱼY_rPⱼ, Y_s⟩·⟨Y_s, start⟩: S again, with other weights.
        losses = [(batch.tasks, batch.factors @ batch.bases) for batch in geometry.batches]
        for index, vector in enumerate(self._vectors):
            mode, weights = coordinates.unpack(vector), geometry.probabilities.copy()
            for tasks, rows in losses:
                weights[tasks] *= np.sum(rows @ mode * rows, axis=(1, 2))
            dense[index] = image(vector, weights, count + index)
        excited = self._vectors @ coordinates.pack(start)
        self.beta = dense @ self._vectors.T * excited
        self._error_terms = self._vectors @ coordinates.pack(np.eye(geometry.size)) * excited

    @cached_property
    def _pairs(self) -> tuple[Floats, Floats]:
        """For r ≤ s: the weight of Σᵢ ρ_rⁱρ_s^(k−2−i) in k·F(k), and log(ρ_s/ρ_r)."""
        weights = self.beta * self.levels[:, None]
        positive = np.maximum(self.levels, np.finfo(float).tiny)[:, None]
        # Kept off 0 and −1, the geometric sum below covers equal and zero levels as well.
        drops = np.clip(np.triu(positive.T - positive) / positive, -1 + 1e-16, -1e-100)
        return np.triu(weights) + np.triu(weights.T, 1), np.log1p(drops)

    def _log10_sum(self, horizon: int, *, absolute: bool) -> float:
        """log₁₀ Σ βΓ, or log₁₀ Σ |β|Γ. The expm1 keeps nearly equal levels from cancelling."""
        powers = (self.levels / self.levels[0]) ** (horizon - 2)
        alive = np.count_nonzero(powers > _NEGLIGIBLE)
        weights, logs = (part[:alive] for part in self._pairs)
        sums = np.expm1((horizon - 1) * logs) / np.expm1(logs)
        total = powers[:alive] @ np.vecdot(np.abs(weights) if absolute else weights, sums)
        return float(log10(total)) + (horizon - 2) * math.log10(self.levels[0])

    def log10_forgetting(self, horizon: int) -> float:
        if horizon == 1:
            return -math.inf
        return self._log10_sum(horizon, absolute=False) - math.log10(horizon)

    def log10_envelope(self, horizon: int) -> float:
        """A bound on F at this and every later horizon: Γ/(k − 1) never rises with k."""
        return self._log10_sum(horizon, absolute=True) - math.log10(horizon - 1)

    def log10_squared_error(self, horizon: int) -> float:
        total = self._error_terms @ (self.levels / self.levels[0]) ** horizon
        return float(log10(total)) + horizon * math.log10(self.levels[0])

    def spectrum(self, scale: float) -> Spectrum:
        """The levels on the whole space, with β multiplied by `scale`.

        Directions that no task sees add the level 1, and 1 − λ for each eigenvalue λ of Λ.
        """
        geometry, coordinates = self._geometry, self._coordinates
        span, unseen = geometry.span, geometry.unseen

        def project(chosen: NDArray[np.bool_], matrix: Floats) -> Floats:
            if unseen:
                hidden = np.eye(len(matrix)) - span.T @ span
                return hidden @ matrix @ hidden
            top = self._vectors[chosen[: coordinates.count]]
            packed = coordinates.pack(span @ matrix @ span.T)
            return span.T @ coordinates.unpack(top @ packed @ top) @ span

        return merge_modes(
            np.r_[self.levels, np.maximum(1 - geometry.visibility, 0), 1],
            [1] * coordinates.count + [unseen] * geometry.size + [math.comb(unseen + 1, 2)],
            self.beta * scale,
            span.shape[1],
            project,
        )
