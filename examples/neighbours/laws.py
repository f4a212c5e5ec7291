"""The functions of sweeps.yaml. docs/gallery.md shows what each is for."""

import numpy as np

from spectral_forgetting import FiniteLaw


def two_rows(degrees):
    """Unit rows at an angle, and a unit target that the first cannot see."""
    angle = np.radians(degrees)
    return FiniteLaw([[1, 0], [np.cos(angle), np.sin(angle)]], target=[0, 1])


def two_rows_formula(k, degrees):
    angle = np.radians(degrees)
    return np.cos(angle) ** (2 * k - 2) * np.sin(angle) ** 2 / 2


def fan(count):
    """In each of 24 planes the tasks turn by a small angle, and each plane has a smaller one."""
    angles = np.outer(np.arange(count), 2 ** -np.arange(0, 12, 0.5))
    rows = [np.hstack([np.diag(np.cos(own)), np.diag(np.sin(own))]) for own in angles]
    return FiniteLaw(np.sqrt(24) * np.array(rows))  # a task's loss is then the sum over its rows


def bound(k, count):
    return count**2 / k


def teachers(dimension, noise, tasks, rows, spread, seed):
    """Each task has its own teacher, about `spread` away from a common one of length 1."""
    rng = np.random.default_rng(seed)
    own = (1 + spread * rng.standard_normal((tasks, dimension))) / np.sqrt(dimension)
    features = rng.standard_normal((tasks, rows, dimension))
    labels = np.einsum("trd,td->tr", features, own) + noise * rng.standard_normal((tasks, rows))
    axes = np.sqrt(dimension) * np.eye(dimension)  # their loss is the squared distance
    return FiniteLaw(features, labels=labels, test=[(axes, axes @ teacher) for teacher in own])


def expected_loss(dimension, noise, tasks, rows, spread):
    """The mean squared distance to the teachers after one pass, which has a pole at d = rows."""
    if abs(dimension - rows) <= 1:
        return None
    kept, distances = max(1 - rows / dimension, 0), np.full(tasks, 1 + spread**2)
    from_noise = min(rows, dimension) * noise**2 / (abs(dimension - rows) - 1)
    for apart in 2 * spread**2 * (1 - np.eye(tasks)):
        distances = kept * distances + (1 - kept) * apart + from_noise
    return distances.mean()


def three_rows(slope):
    """Two rows on the axes, and then one that sees the target."""
    return FiniteLaw([[[1, 0, 0], [0, 1, 0]], [[1, slope, 1]]], target=[0, 0, 1])


def three_rows_formula(slope, replay):
    """With replay, this is the mean over which of the first task's rows is kept."""
    if not replay:
        return (1 + slope**2) / (2 + slope**2) ** 2 / 4
    return slope**2 / (1 + slope**2) ** 2 / 8 + 1 / 32


def random_labels(tasks, rows, dimension, seed):
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((tasks, rows, dimension))
    return FiniteLaw(features, labels=rng.standard_normal((tasks, rows)))


def least_loss(tasks, rows, dimension, seed):
    features, labels = zip(*random_labels(tasks, rows, dimension, seed).tasks, strict=True)
    return np.linalg.lstsq(np.vstack(features), np.vstack(labels))[1][0] / (tasks * rows)


def growing(t, k):
    return t / 4


def one_solution(tasks, rows, dimension, seed):
    rng = np.random.default_rng(seed)
    target = rng.standard_normal(dimension) / np.sqrt(dimension)
    return FiniteLaw(rng.standard_normal((tasks, rows, dimension)), target)


def furthest_move(w, path):
    return _best_unseen(path, lambda x, y: np.linalg.norm(np.linalg.lstsq(x, y - x @ w)[0]))


def largest_residual(w, path):
    return _best_unseen(path, lambda x, y: np.linalg.norm(y - x @ w))


def least_move(w, path):
    return _best_unseen(path, lambda x, y: -np.linalg.norm(np.linalg.lstsq(x, y - x @ w)[0]))


def _best_unseen(path, score):
    unseen = [number for number in range(len(path.tasks)) if number not in path.sequence]
    return max(unseen, key=lambda number: score(*path.tasks[number]))
