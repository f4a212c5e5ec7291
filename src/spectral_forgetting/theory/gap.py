"""The gap 1 − ρ on the visible span, without cancellation.

With D(A) = ΛA + AΛ, which is an entrywise product here, D/2 ⪯ I − S ⪯ D. So in the variable
D^½(A) the operator I − S has condition number at most 2, however ill-conditioned the tasks are.
"""

import warnings
from itertools import count

import numpy as np

from spectral_forgetting.curve import Floats, Progress, no_progress
from spectral_forgetting.theory.geometry import Geometry
from spectral_forgetting.theory.operator import SymmetricCoordinates, removed

# The gap's relative error is about the square of this residual.
_RESIDUAL = 1e-6
_MAX_ITERATIONS = 5000
# LOBPCG needs room for its search directions, and below this span a dense solve is cheap.
_DENSE_SPAN = 8


def visible_gap(geometry: Geometry, progress: Progress = no_progress) -> float:
    """The least eigenvalue of I − S. `progress` counts the applications of S."""
    from scipy.linalg import eigh
    from scipy.sparse.linalg import lobpcg

    size = geometry.size
    if all(batch.rank == size for batch in geometry.batches):
        return 1.0

    coordinates = SymmetricCoordinates(size)
    visibility = np.maximum(geometry.visibility, np.finfo(float).tiny)
    sums = np.add.outer(visibility, visibility)[np.triu_indices(size)][:, None]
    # Scaled by λ_min, the gap lies in [1, 2] and the tolerance becomes relative.
    root, mass = np.sqrt(sums), visibility[-1] / sums
    applications = count(1)

    def stiffness(vectors: Floats) -> Floats:
        images = []
        for vector in (vectors / root).T:
            image = removed(geometry.batches, geometry.probabilities, coordinates.unpack(vector))
            images.append(coordinates.pack(image))
            progress(next(applications), None)
        return np.transpose(images) / root

    if size <= _DENSE_SPAN:
        dense = stiffness(np.eye(coordinates.count))
        ratio = 1 / eigh(np.diag(mass[:, 0]), dense, eigvals_only=True)[-1]
    else:
        # The preconditioned identity, D⁻¹(I). Being positive definite it overlaps the top
        # eigenmatrix, and it gives the barely visible directions their weight from the start.
        start = coordinates.pack(np.eye(size))[:, None] / root
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            # The solver orthogonalises in B, so that must be the well-conditioned side.
            [inverse], _, residuals = lobpcg(
                lambda vectors: mass * vectors,
                start,
                B=stiffness,
                tol=_RESIDUAL,
                maxiter=_MAX_ITERATIONS,
                largest=True,
                retResidualNormsHistory=True,
            )
        ratio = 1 / inverse
        if not np.max(residuals[-1]) <= 2 * _RESIDUAL:
            raise ValueError(
                f"the gap did not settle; it lies between {visibility[-1]:.6g} and "
                f"{ratio * visibility[-1]:.6g}. Nearly dependent rows can cause this: "
                "try a larger rank tolerance"
            )
    return min(float(ratio * visibility[-1]), 1.0)
