"""One path of the plain loop, with its weights and what they score on each task."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spectral_forgetting.checks import Seed, checked_seed, whole_number
from spectral_forgetting.curve import ACCURACY, Floats, Ints, Progress, no_progress
from spectral_forgetting.laws.base import Law
from spectral_forgetting.learning.loop import Loop, loss_error
from spectral_forgetting.learning.orders import OrderLike
from spectral_forgetting.learning.regression import Regression
from spectral_forgetting.simulation.blocks import block_stream

MAX_WEIGHTS = 200_000_000
# Of the predictions that are held at once.
_CHUNK_ENTRIES = 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """The `sequence` of tasks, and the `weights` after each step, as steps × d × c.

    The scores are steps × tasks, and NaN where round-off hides a loss.
    """

    sequence: Ints
    weights: Floats
    _tasks: list[Regression]
    _held_out: list[Regression]
    # For each step: the round-off in w, the part that its own task sees, and whether it fits that.
    _round_off: Floats
    _drew: bool  # whether a function drew from the path's generator

    @classmethod
    def _of(cls, loop: Loop, steps: int, progress: Progress = no_progress) -> "Training":
        sequence, weights = np.zeros(steps, int), np.zeros((steps, *loop.w.shape))
        round_off = np.zeros((steps, 3))
        for t in loop.run():
            sequence[t - 1], weights[t - 1] = loop.last, loop.w
            round_off[t - 1] = loop.blur, loop.own_blur, loop.fits_last
            progress(t, steps)
        tasks, held_out = loop.curriculum.tasks, loop.curriculum.held_out
        return cls(sequence, weights, tasks, held_out, round_off, loop.path._has_drawn())

    @property
    def tasks(self) -> list[tuple[Floats, Floats]]:
        """The pairs (X, y) that `sequence` counts."""
        return [(task.design.rows, task.labels) for task in self._tasks]

    @cached_property
    def losses(self) -> Floats:
        """Each task's loss on its own rows."""
        return _resolved(*self._losses_with_errors(held_out=False))

    @cached_property
    def test_losses(self) -> Floats | None:
        """The same on its held-out rows, or None if there are none."""
        return _resolved(*self._losses_with_errors(held_out=True)) if self._held_out else None

    @cached_property
    def accuracies(self) -> Floats | None:
        """On held-out rows if there are any. None if the labels are no classes."""
        tasks = self._held_out or self._tasks
        if not all(task.has_classes for task in tasks):
            return None
        return self._scores(tasks, accuracy=True)

    def _losses_with_errors(self, *, held_out: bool) -> tuple[Floats, Floats]:
        tasks = self._held_out if held_out else self._tasks
        losses, (blur, own_blur, fits) = self._scores(tasks), self._round_off.T[..., None]
        is_own = (self.sequence[:, None] == np.arange(len(tasks))) & (not held_out)
        scales = np.array([task.design.scale for task in tasks])
        errors = loss_error(losses, scales, np.where(is_own, own_blur, blur))
        is_zero = is_own & (fits > 0)
        return np.where(is_zero, 0, losses), np.where(is_zero, 0, errors)

    def _scores(self, tasks: list[Regression], *, accuracy: bool = False) -> Floats:
        if len(self.sequence) * len(tasks) > MAX_WEIGHTS / 4:
            raise ValueError(
                f"{len(self.sequence):,} steps × {len(tasks):,} tasks is past the limit of "
                f"{MAX_WEIGHTS // 4:,} scores; take fewer steps, or group the rows into fewer tasks"
            )
        scores = np.zeros((len(self.sequence), len(tasks)))
        for number, task in enumerate(tasks):
            score = task.accuracy if accuracy else task.loss
            size = max(_CHUNK_ENTRIES // task.labels.size, 1)
            for first in range(0, len(scores), size):
                scores[first : first + size, number] = score(self.weights[first : first + size])
        return scores

    def __repr__(self) -> str:
        return f"<Training: {len(self.sequence):,} steps on {len(self._tasks):,} tasks>"


def train(
    law: Law,
    steps: int | None = None,
    order: OrderLike = "cyclic",
    seed: Seed = 0,
    *,
    progress: Progress | None = None,
) -> Training:
    """Learn the tasks along one path: by default one pass, in their order.

    The result has `sequence` and `weights`, and `losses`, `test_losses` and `accuracies` as steps ×
    tasks. A law that draws its tasks needs `steps`, and meets a new task at each.
    """
    seeds = checked_seed(seed)
    if steps is None and not law._is_listed:
        raise ValueError(f"a {type(law).__name__} has no passes; give train the number of steps")
    is_fresh = not law._is_listed and isinstance(order, str) and order == "cyclic"
    simulator = law._plain_simulator("random" if is_fresh else order, ())
    if steps is None:
        steps = law._pass_length(simulator.order)
    steps = whole_number("`steps`", steps, 1, 10**15)
    loop = simulator.loop(steps, seeds, 0, block_stream(seeds, 0))
    if steps * loop.w.size > MAX_WEIGHTS:
        raise ValueError(
            f"{steps:,} steps of {loop.w.size:,} weights are past the limit of {MAX_WEIGHTS:,}; "
            "take fewer steps, or use simulate(), which keeps no weights"
        )
    return Training._of(loop, steps, progress or no_progress)


def _resolved(losses: Floats, errors: Floats) -> Floats:
    return np.where(errors <= ACCURACY * losses, losses, np.nan)
