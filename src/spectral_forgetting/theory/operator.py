"""S(A) = E[PAP] for a finite law, applied through the tasks' bases and never formed."""

from collections.abc import Iterable

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.theory.geometry import Batch, Geometry, flat, times

COMMUTE_TOLERANCE = 1e-13


def removed(batches: Iterable[Batch], weights: Floats, matrix: Floats) -> Floats:
    """Σ weightⱼ·(A − PⱼAPⱼ) for a symmetric A, built from what the tasks see of it.

    Nothing is subtracted from A itself, so a barely visible A keeps its digits.
    """
    half = np.zeros_like(matrix)
    for batch in batches:
        seen = times(batch.bases, matrix)
        inner = seen @ batch.bases.mT / 2
        seen -= inner * batch.bases if batch.rank == 1 else inner @ batch.bases
        seen *= weights[batch.tasks, None, None]
        half += flat(batch.bases).T @ flat(seen)
    return half + half.T


def apply(geometry: Geometry, matrix: Floats, weights: Floats | None = None) -> Floats:
    """S(A) on the span, or Σ weightⱼ·PⱼAPⱼ."""
    weights = geometry.probabilities if weights is None else weights
    # A task that sees the whole span has P = 0; leaving it out keeps that exact.
    batches = [batch for batch in geometry.batches if batch.rank < geometry.size]
    total = sum(weights[batch.tasks].sum() for batch in batches)
    return total * matrix - removed(batches, weights, matrix)


def apply_in_full(geometry: Geometry, matrix: Floats) -> Floats:
    """S(A) in the tasks' own coordinates, directions that no task sees included."""
    span = geometry.span
    seen = span @ matrix
    inside = seen @ span.T
    cross = span.T @ (geometry.visibility[:, None] * (seen - inside @ span))
    return matrix - cross - cross.T + span.T @ (apply(geometry, inside) - inside) @ span


def application_cost(geometry: Geometry) -> float:
    """Roughly the floating-point operations that one `apply` is worth, overheads included."""
    size = geometry.size
    return sum(
        len(batch.tasks) * batch.rank * size * (4 * size + 4 * batch.rank + 100)
        + 150 * size**2
        + 1e6
        for batch in geometry.batches
    )


def commute(geometry: Geometry) -> bool:
    """Whether all projectors commute, which they do if each commutes with a generic mixture."""
    rng = np.random.default_rng(0)
    mixture = np.zeros((geometry.size, geometry.size))
    for batch in geometry.batches:
        weights = rng.uniform(1, 2, (len(batch.tasks), 1, 1))
        mixture += flat(batch.bases).T @ flat(weights * batch.bases)
    allowed = COMMUTE_TOLERANCE * mixture.max(initial=0)
    for batch in geometry.batches:
        moved = times(batch.bases, mixture)
        if np.any(np.abs(moved - moved @ batch.bases.mT @ batch.bases) > allowed):
            return False
    return True


def principal_angles(geometry: Geometry, subspace: Floats) -> Floats:
    """Proposition 4.3's angles between a subspace, given by orthonormal rows, and each null space.

    A subspace larger than the null space has its surplus angles at π/2.
    """
    angles = np.full((len(geometry.probabilities), len(subspace)), np.nan)
    for task, basis, _ in geometry.members():
        rows = basis @ geometry.span
        seen = subspace @ rows.T @ rows
        sines, cosines = np.linalg.svdvals(seen)[::-1], np.linalg.svdvals(subspace - seen)
        angles[task] = np.arctan2(sines, cosines)
    return angles


class SymmetricCoordinates:
    """Orthonormal coordinates on the n(n + 1)/2 dimensions of the symmetric n × n matrices."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._rows, self._columns = np.triu_indices(size)
        self._weights = np.where(self._rows == self._columns, 1, np.sqrt(2))
        self.count = len(self._weights)

    def pack(self, matrix: Floats) -> Floats:
        return matrix[..., self._rows, self._columns] * self._weights

    def unpack(self, vector: Floats) -> Floats:
        matrix = np.empty((self._size, self._size))
        entries = vector / self._weights
        matrix[self._rows, self._columns] = matrix[self._columns, self._rows] = entries
        return matrix
