"""The steps of a finite law, for many paths at once, with h = ‖e‖²."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.simulation.blocks import VANISHED


class FiniteChain:
    """Each task is (Q, R): orthonormal rows that span it, and the loss as ‖Re‖²."""

    fields = 1  # the task's number

    def __init__(
        self,
        tasks: Sequence[tuple[Floats, Floats]],
        probabilities: Floats,
        target: Callable[[np.random.Generator], Floats],
        log10_unit: float,
    ) -> None:
        self.tasks, self.probabilities, self.target = tasks, probabilities, target
        self.log10_unit = log10_unit
        # Single rows, as in Kaczmarz's method, are applied to all paths in one operation.
        self._single_rows: tuple[Floats, Floats] | None = None
        if all(len(basis) <= 1 for basis, _ in tasks):
            directions = np.array([basis.sum(axis=0) for basis, _ in tasks])
            self._single_rows = directions, np.array([np.vdot(rows, rows) for _, rows in tasks])

    def start(self, paths: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        errors = np.array([-self.target(rng) for _ in range(paths)]).T
        return errors, np.einsum("np,np->p", errors, errors)

    def draw(self, steps: int, paths: int, rng: np.random.Generator) -> Floats:
        return rng.choice(len(self.tasks), (steps, 1, paths), p=self.probabilities).astype(float)

    def step(self, errors: Floats, record: Floats) -> Floats:
        drawn, by_path = record[0].astype(int), errors.T
        if self._single_rows is not None:
            rows = self._single_rows[0][drawn]
            rows *= np.vecdot(rows, by_path)[:, None]
            by_path -= rows
        else:
            for task in np.unique(drawn):
                basis, paths = self.tasks[task][0], np.flatnonzero(drawn == task)
                by_path[paths] -= by_path[paths] @ basis.T @ basis
        return np.vecdot(by_path, by_path)

    def total_loss(
        self, errors: Floats, past: Iterator[Floats], rng: np.random.Generator
    ) -> Floats:
        paths = errors.shape[1]
        total = np.zeros(paths)
        steps = (drawn for records in past for drawn in records[:, 0].astype(int))
        if self._single_rows is not None:
            directions, scales = self._single_rows
            for drawn in steps:
                seen = np.vecdot(directions[drawn], errors.T) ** 2
                total += np.where(seen > VANISHED, scales[drawn] * seen, 0)
            return total

        counts = np.zeros((len(self.tasks), paths), np.int32)
        for drawn in steps:
            counts[drawn, np.arange(paths)] += 1
        for task in np.flatnonzero(counts.any(axis=1)).tolist():
            rows, met = self.tasks[task][1], np.flatnonzero(counts[task])
            losses = np.sum((rows @ errors[:, met]) ** 2, axis=0)
            losses[losses <= VANISHED * np.vdot(rows, rows)] = 0
            total[met] += counts[task, met] * losses
        return total


class SquaredErrorChain(FiniteChain):
    """The same paths, measuring ‖e‖² in place of the old losses."""

    def total_loss(
        self, errors: Floats, past: Iterator[Floats], rng: np.random.Generator
    ) -> Floats:
        return np.full(errors.shape[1], float(sum(map(len, past))))
