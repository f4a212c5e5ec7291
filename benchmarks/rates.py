"""The rate of a matrix whose rows are tasks, drawn by squared norm."""

from itertools import product

import numpy as np
from measure import Row, isolated, seconds

from spectral_forgetting import FiniteLaw


def planted(rows, columns, condition, seed=0):
    gaussian = np.random.default_rng(seed).standard_normal((rows, columns))
    left, _, right = np.linalg.svd(gaussian, full_matrices=False)
    return left * np.geomspace(1, 1 / condition, columns) @ right


def shares(matrix):
    return np.sum(matrix**2, axis=1) / np.sum(matrix**2)


def solver_gap(matrix, progress=None):
    return FiniteLaw(matrix, probabilities=shares(matrix)).visible_gap(progress=progress)


def dense_gap(matrix):
    """From the d² × d² matrix Σ pⱼ·Pⱼ ⊗ Pⱼ."""
    d = matrix.shape[1]
    operator = np.zeros((d * d, d * d))
    for share, row in zip(shares(matrix), matrix, strict=True):
        projector = np.eye(d) - np.outer(row, row) / (row @ row)
        operator += np.kron(share * projector, projector)
    return 1 - np.linalg.eigvalsh(operator)[-1]


def _against_dense():
    matrix, gaps = np.random.default_rng(0).standard_normal((150, 50)), []
    dense = seconds(lambda: gaps.append(dense_gap(matrix)))
    ours = seconds(lambda: gaps.append(solver_gap(matrix)), repeats=5)
    return dense / ours, abs(gaps[1] / gaps[0] - 1)


def _most_applications():
    counts = []
    for condition, seed in product((1, 1.5, 3, 10, 1e2, 1e3, 1e4), range(10)):
        solver_gap(planted(150, 50, condition, seed), lambda count, _: counts.append(count))
    return max(counts)


def _large():
    return seconds(solver_gap, np.random.default_rng(0).standard_normal((2000, 1000)))


def rows():
    (ratio, difference), _ = isolated(_against_dense)
    yield Row("150 × 50: dense eigenvalue problem ÷ ours", ratio, "×", at_least=100)
    yield Row("150 × 50: relative difference of the gaps", difference, "", at_most=1e-8)
    most, _ = isolated(_most_applications)
    yield Row("most applications of S, 70 matrices of condition 1 to 1e4", most, "", at_most=100)
    time, megabytes = isolated(_large)
    yield Row("2000 × 1000: time", time, "s")
    yield Row("2000 × 1000: memory", megabytes, "MB", at_most=1000)
