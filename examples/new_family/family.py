"""A family that is not in the paper: each task sees one window of neighbouring features."""

import numpy as np

from spectral_forgetting import SampledLaw


def windows(dimension: int, rows: int, width: int) -> SampledLaw:
    """Gaussian rows on `width` neighbouring features of a ring, and a constant target."""

    def draw(rng: np.random.Generator) -> np.ndarray:
        task = np.zeros((rows, dimension))
        task[:, :width] = rng.standard_normal((rows, width))
        return np.roll(task, rng.integers(dimension), axis=1)

    return SampledLaw(draw, target=np.full(dimension, dimension**-0.5))
