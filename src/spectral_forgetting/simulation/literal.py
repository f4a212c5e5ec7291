"""Algorithm 1 with full matrices: draw a task, learn it, and measure the old losses.

One rollout serves every horizon, as in Appendix E. Two things differ from the pseudocode, and
neither changes the result. The error is rescaled to length 1, with its size kept as a logarithm,
so that it cannot underflow. And old tasks are merged: Σₜ ℓₜ = eᵀ(Σₜ Cₜ)e needs only their sum.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np

from spectral_forgetting.curve import Floats, Ints, log10
from spectral_forgetting.learning.ranks import length
from spectral_forgetting.learning.start import Start
from spectral_forgetting.learning.tasks import triangle
from spectral_forgetting.simulation.blocks import FAINTEST_SHADOW, VANISHED, Samples, Tick, shadow


@dataclass(frozen=True, eq=False)
class Task:
    """A task with the loss ‖rows·e‖², which takes e to e − movesᵀ·basis·e.

    For the exact fit, `basis` has orthonormal rows that span the task, and is its own `moves`.
    """

    basis: Floats
    rows: Floats
    moves: Floats | None = None

    @classmethod
    def labelled(
        cls, basis: Floats, gains: Floats, minimisers: Floats, rows: Floats, y: Floats
    ) -> Self:
        """With the loss ‖rows·e − y‖², for errors that carry the identity below them.

        That makes the step linear, and the labels are rescaled with the errors.
        """
        moves = np.hstack([gains[:, None] * basis, np.zeros_like(minimisers)])
        return cls(np.hstack([basis, -minimisers]), np.hstack([rows, -y]), moves)


# The tasks of one path, from a stream.
Sequences = Callable[[np.random.Generator], Iterator[Task]]


def independent(draw: Callable[[np.random.Generator], Task]) -> Sequences:
    return lambda rng: (draw(rng) for _ in count())


@dataclass(frozen=True)
class LiteralSimulator:
    """With `unit_rows`, all rows have length 1, and their losses can be merged faster."""

    start: Start
    sequences: Sequences
    log10_task_unit: float = 0.0  # of the losses
    unit_rows: bool = False

    def __call__(self, horizons: Ints, paths: int, rng: np.random.Generator, tick: Tick) -> Samples:
        logs = np.full((2, paths, 1, len(horizons)), -np.inf)
        for path in range(paths):
            for index, measured in enumerate(self._rollout(set(horizons.tolist()), rng)):
                logs[:, path, 0, index] = measured
            tick(int(horizons[-1]))
        losses, noise = logs + self.log10_task_unit + self.start.log10_size
        return Samples(losses, noise)

    def _rollout(self, horizons: set[int], rng: np.random.Generator) -> Iterator[Floats]:
        """log₁₀ f(k) and of its round-off at each horizon, until the error vanishes."""
        state = np.vstack([self.start.draw(rng), self._shadow])
        errors, trailing, log10_size = state[:-1], state[-1], 0.0
        past = _SummedPast() if self.unit_rows else _FactoredPast()

        for step, task in zip(range(1, max(horizons) + 1), self.sequences(rng), strict=False):
            before = np.vdot(errors, errors)
            state -= state @ task.basis.T @ (task.basis if task.moves is None else task.moves)
            size = np.vdot(errors, errors)
            if size <= VANISHED * before:
                return
            state /= math.sqrt(size)
            log10_size += math.log10(size)
            faintness = math.sqrt(trailing @ trailing)
            if faintness > 1 or 0 < faintness < FAINTEST_SHADOW:
                trailing /= faintness if faintness > 1 else faintness / FAINTEST_SHADOW

            past.add(task)
            if step in horizons:
                lengths = past.root_loss(errors, math.sqrt(VANISHED + trailing @ trailing))
                yield 2 * log10(lengths) + log10_size - math.log10(step)

    @cached_property
    def _shadow(self) -> Floats:
        return shadow(len(self.start.errors))


class _FactoredPast:
    """Rows whose squares sum to the old losses. Unlike ΣC, they keep a small task's digits."""

    def __init__(self) -> None:
        self._counts: Counter[Task] = Counter()
        self._rows = 0

    def add(self, task: Task) -> None:
        if task not in self._counts:
            self._rows += max(len(task.rows), 1)
        self._counts[task] += 1
        if self._rows > 4 * task.rows.shape[1] + 256:
            merged = triangle(self._stacked())
            self._counts, self._rows = Counter([Task(merged, merged)]), len(merged)

    def root_loss(self, errors: Floats, blur: float) -> tuple[float, float]:
        """√Σℓ, and what errors of the length `blur` could add to it."""
        rows = self._stacked()
        return length(rows @ errors.T), length(rows) * blur

    def _stacked(self) -> Floats:
        return np.vstack([math.sqrt(times) * task.rows for task, times in self._counts.items()])


class _SummedPast:
    """ΣC, to which tasks are added a few at a time, which is faster."""

    def __init__(self) -> None:
        self._sum: Floats | float = 0.0
        self._recent: list[Floats] = []

    def add(self, task: Task) -> None:
        if len(self._recent) * len(task.rows) >= 2 * task.rows.shape[1]:
            self._merge()
        self._recent.append(task.rows)

    def root_loss(self, errors: Floats, blur: float) -> tuple[float, float]:
        """√Σℓ and its round-off, which squaring the rows has raised to 1e-7 of their size."""
        summed = self._merge()
        loss = max(float(np.vdot(errors @ summed, errors)), 0)
        return math.sqrt(loss), math.sqrt(summed.diagonal().max()) * max(blur, 1e-7)

    def _merge(self) -> Floats:
        stacked, self._recent = np.vstack(self._recent), []
        self._sum = summed = self._sum + stacked.T @ stacked
        return summed
