"""A law that is known only through a function that draws a task."""

import copy
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spectral_forgetting.checks import Seed, checked_seed, real_array, whole_number
from spectral_forgetting.curve import Floats, Ints
from spectral_forgetting.laws import inputs
from spectral_forgetting.laws.base import (
    Law,
    Simulators,
    only_update,
    require_literal,
    update_as_numbers,
)
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.laws.inputs import require_size
from spectral_forgetting.learning.curriculum import DrawnTasks, random_target
from spectral_forgetting.learning.orders import OrderLike, order_of_drawn_tasks
from spectral_forgetting.learning.quantities import (
    FORGETTING,
    SQUARED_ERROR,
    TEST_LOSS,
    Quantities,
    Quantity,
)
from spectral_forgetting.learning.ranks import length, row_basis
from spectral_forgetting.learning.start import Start
from spectral_forgetting.learning.updates import LinearUpdate, UpdateLike, checked_update
from spectral_forgetting.simulation.literal import LiteralSimulator, Task, independent
from spectral_forgetting.simulation.plain import PlainSimulator

_TASKS_TO_JUDGE = 32


class SampledLaw(Law):
    """`draw(rng)` gives one n × d task X, or a pair (X, y), from a NumPy generator.

    The function must keep no state and use no other randomness: paths call it in no fixed order.
    For tasks in a given order, list them in a FiniteLaw and pass `order`. With neither labels nor
    a `target`, results are averaged over unit targets. `start` and `update` are as for FiniteLaw.
    """

    def __init__(
        self,
        draw: Callable[[np.random.Generator], ArrayLike | tuple[ArrayLike, ArrayLike]],
        target: ArrayLike | None = None,
        *,
        start: ArrayLike | None = None,
        update: UpdateLike = None,
    ) -> None:
        if not callable(draw):
            raise ValueError("draw must be a function of a generator; for a list, use FiniteLaw")
        self._draw, self._update = draw, checked_update(update)
        self._target = None if target is None else inputs.checked_weights("target", target, None)
        self._outputs: int | None = None  # of the labels, if there are any
        self._label_unit = 1.0
        if self._target is None:
            task, label = _split(draw(np.random.default_rng(0)))
            first = inputs.checked_task("a drawn task", task, None)
            self.dimension = first.shape[1]
            if label is not None:
                label = inputs.checked_label("the y of a drawn task", label, len(first), None)
                self._outputs = label.shape[1]
                self._label_unit = length(label) / (length(first) or 1) or 1.0
        else:
            self.dimension = len(self._target)
        outputs = self._outputs if self._target is None else self._target.shape[1]
        self._start = inputs.checked_start(start, self.dimension, outputs)

    def sample(self, count: int, *, seed: Seed = 0) -> FiniteLaw:
        """`count` drawn tasks, equally likely: Appendix E's Ŝ_M, with its ρ̂ and Î(A).

        ρ̂ is biased upward, being a maximum over the sample's noise; Î(A) is unbiased.
        """
        count = whole_number("count", count, 1, 1_000_000)
        rng = np.random.default_rng(checked_seed(seed))
        tasks, labels, rows = [], [], 0
        for number in range(count):
            task, label = self._checked_draw(rng, f"drawn task {number}")
            rows += len(task)
            require_size(rows, self.dimension)
            tasks.append(task)
            labels += [] if label is None else [label]
        return FiniteLaw(
            tasks, self._target, labels=labels or None, start=self._start, update=self._update
        )

    def _checked_draw(
        self, rng: np.random.Generator, name: str = "a drawn task"
    ) -> tuple[Floats, Floats | None]:
        """Copies, in case the function reuses its buffers."""
        given, label = _split(self._draw(rng))
        task = inputs.checked_task(name, given, self.dimension).copy()
        if label is not None and self._target is not None:
            raise ValueError("draw gives labels, and there is a target too; leave out one of them")
        if (label is None) != (self._outputs is None):
            raise ValueError("draw must give labels with every task, or with none")
        if label is None:
            return task, None
        return task, inputs.checked_label(
            f"the y of {name}", label, len(task), self._outputs
        ).copy()

    def _takes_the_plain_loop(
        self, order: OrderLike, quantity: Quantity, method: str | None
    ) -> bool:
        is_random = order_of_drawn_tasks(order, type(self).__name__).independent
        return not (is_random and quantity is FORGETTING and self._update.is_steady)

    def _plain_simulator(self, order: OrderLike, quantities: Quantities) -> PlainSimulator:
        if TEST_LOSS in quantities:
            raise ValueError(
                "a law that draws its tasks has no held-out rows; its mean_loss is on a new task"
            )
        if SQUARED_ERROR in quantities and self._outputs:
            raise ValueError(
                "drawn labels give no w* for the squared error; give a target, or pass a function "
                "quantity(w, path)"
            )

        def begin(rng: np.random.Generator) -> DrawnTasks:
            target = self._target
            if target is None and not self._outputs:
                target = random_target(self._start.shape, rng)
            return DrawnTasks(self._checked_draw, self._start, target, rng)

        checked = order_of_drawn_tasks(order, type(self).__name__)
        return PlainSimulator(begin, self._update, checked, draws=True)

    def _simulators(self, order: OrderLike, family_seed: int, quantity: Quantity) -> Simulators:
        require_literal(self.dimension, "sample() and the finite law")
        errors = self._start if self._target is None else self._start - self._target
        if self._outputs:
            size = max(self._label_unit, length(errors))
            start = Start.of(errors, None, random_target=False, size=size).over_identity(
                self._outputs
            )
        else:
            size, start = 1.0, Start.of(errors, None, random_target=self._target is None)
        sequences = independent(lambda rng: self._literal(*self._checked_draw(rng), size))
        return {"literal": lambda: LiteralSimulator(start, sequences)}

    def _literal(self, task: Floats, label: Floats | None, unit: float) -> Task:
        assert isinstance(self._update, LinearUpdate)
        basis, rows = row_basis(task), task.astype(float) / np.sqrt(len(task))
        if label is None and self._update.is_exact_fit:
            return Task(basis, rows)
        left, values, turn = np.linalg.svd(rows @ basis.T, full_matrices=False)
        with np.errstate(over="ignore"):
            basis, gains = turn @ basis, self._update.gains(values**2)
        if label is None:
            return Task(basis, rows, gains[:, None] * basis)
        y = label.astype(float) / unit / np.sqrt(len(task))
        return Task.labelled(basis, gains, left.T @ y / values[:, None], rows, y)

    def with_update(self, update: UpdateLike) -> "SampledLaw":
        """Give the law of the same tasks, learned by `update` in the place of the exact fit."""
        other = copy.copy(self)
        other._update = only_update(self._update, update)
        return other

    def has_rate(self, order: OrderLike = "random") -> bool:
        """Tell whether the order is random, and the update linear and the same at every step."""
        return self._update.is_steady and order_of_drawn_tasks(order, "SampledLaw").independent

    def fingerprint(self) -> list[Floats]:
        """Give the start, the target, the update and four drawn tasks."""
        rng = np.random.default_rng(0)
        drawn = [part for _ in range(4) for part in self._checked_draw(rng)]
        parts = self._start, self._target, update_as_numbers(self._update), *drawn
        return [part for part in parts if part is not None]

    def _is_zero(self, horizons: Ints) -> NDArray[np.bool_]:
        """Judged on a sample of tasks, as all that is known of this law must be."""
        return self.sample(_TASKS_TO_JUDGE)._is_zero(horizons)

    def _needs_sample(self, *args: object, **options: object) -> NoReturn:
        """Not known exactly for a sampled law; ask the finite law that `sample` gives."""
        raise TypeError(
            "a SampledLaw has no exact answers: estimate them with law.sample(count, seed=…), "
            "which is a FiniteLaw, or with simulate(law, horizons)"
        )

    rate = visible_gap = forgetting = squared_error = spectrum = _needs_sample
    upper_bound = apply = invisibility = principal_angles = _needs_sample
    mean_loss = task_losses = test_loss = loss_increase = _needs_sample
    floor = optimal_probabilities = _needs_sample


def _split(drawn: Any) -> tuple[Any, Any]:
    """X, and y or None. A tuple of two rows of one length is a task, and no such pair."""
    if not (isinstance(drawn, tuple) and len(drawn) == 2):
        return drawn, None
    shapes = [real_array("a drawn task", part).shape for part in drawn]
    return (drawn, None) if len(shapes[0]) == 1 and shapes[0] == shapes[1] else drawn
