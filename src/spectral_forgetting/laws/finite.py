"""A law on a finite list of tasks."""

import copy
import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spectral_forgetting.checks import number_between
from spectral_forgetting.curve import Curve, Floats, Ints, Progress, checked_horizons, no_progress
from spectral_forgetting.laws import inputs, posing, runs
from spectral_forgetting.laws.base import ExactLaw, Simulators, only_update, update_as_numbers
from spectral_forgetting.laws.choice import choose
from spectral_forgetting.laws.description import Description, Origin
from spectral_forgetting.laws.short_runs import short_run
from spectral_forgetting.learning.curriculum import Data, ListedTasks
from spectral_forgetting.learning.loop import NEEDS_CLASSES
from spectral_forgetting.learning.orders import Order, OrderLike, checked_order
from spectral_forgetting.learning.quantities import (
    ACCURACY,
    FORGETTING,
    LOSS_INCREASE,
    MEAN_LOSS,
    SQUARED_ERROR,
    TASK_LOSSES,
    TEST_LOSS,
    Quantities,
    Quantity,
    QuantityLike,
    checked_quantity,
)
from spectral_forgetting.learning.ranks import row_basis, short_precision
from spectral_forgetting.learning.updates import UpdateLike, checked_update
from spectral_forgetting.simulation.plain import PlainSimulator
from spectral_forgetting.theory.finite.bounds import log10_bound_scale
from spectral_forgetting.theory.finite.optimal import OptimalProbabilities, optimal_probabilities
from spectral_forgetting.theory.finite.problem import Problem
from spectral_forgetting.theory.finite.solver import Request
from spectral_forgetting.theory.finite.spectral import noise
from spectral_forgetting.theory.finite.spectral.dense import Dense
from spectral_forgetting.theory.finite.walks import gap_per_task
from spectral_forgetting.theory.spectrum import Spectrum

MAX_OPTIMISED_TASKS = 5000
_FEW_TASKS = 100


class FiniteLaw(ExactLaw):
    """Task j, an nⱼ × d array with the loss ‖Xⱼw − yⱼ‖²/nⱼ, comes up with probability pⱼ.

    The labels yⱼ are Xⱼ·`target`, or are given as `labels`, which need not agree. With neither,
    results are averaged over unit targets. Several outputs are columns, and their losses add.
    Learning begins at `start`, or 0, and fits each task exactly unless there is an `update`.
    `test` has held-out rows: one pair (X, y) for each task.

    With no `probabilities`, tasks are equally likely. Once rows are scaled to length 1, a singular
    value below `rank_tolerance` times the largest counts as 0; the default follows the precision
    of the arrays. Labels that one w fits to that precision count as fitted, unless `keep_misfit`.

    A curve's `order` is "random", "cyclic", "greedy", or a list of tasks that repeats.
    """

    origin = Origin()
    _is_listed = True

    def __init__(
        self,
        tasks: Iterable[ArrayLike],
        target: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        *,
        labels: Iterable[ArrayLike] | None = None,
        start: ArrayLike | None = None,
        update: UpdateLike = None,
        rank_tolerance: float | None = None,
        keep_misfit: bool = False,
        test: Iterable[tuple[ArrayLike, ArrayLike]] | None = None,
    ) -> None:
        if labels is not None and target is not None:
            raise ValueError("give labels or a target, not both: a target is the labels X·target")
        arrays = [task.copy() for task in inputs.checked_tasks(tasks)]
        self.dimension = dimension = arrays[0].shape[1]
        weights = inputs.checked_probabilities(probabilities, len(arrays))
        if rank_tolerance is not None:
            rank_tolerance = inputs.checked_rank_tolerance(rank_tolerance)
        goal = None if target is None else inputs.checked_weights("target", target, dimension)
        ys = [] if labels is None else [y.copy() for y in inputs.checked_labels(labels, arrays)]
        outputs = ys[0].shape[1] if ys else None if goal is None else goal.shape[1]
        first = inputs.checked_start(start, dimension, outputs)
        held_out = [] if test is None else inputs.checked_test(test, arrays, outputs)
        self._data = Data(arrays, ys, goal, first, weights, held_out, rank_tolerance)
        self._update, self._keep_misfit = checked_update(update), keep_misfit

        drawn = np.flatnonzero(weights).tolist()
        self._update.check([arrays[number] for number in drawn])
        if ys and not any(arrays[n].any() for n in drawn) and any(ys[n].any() for n in drawn):
            raise ValueError("every task that can come up is all zeros, so no label can be learned")

    @cached_property
    def _posed(self) -> tuple[Problem, posing.Fit | None]:
        """The tasks are factorised together only when an answer needs that."""
        return posing.pose(self._data, self._update, keep_misfit=self._keep_misfit)

    @property
    def _problem(self) -> Problem:
        return self._posed[0]

    def _steady(self, what: str) -> Problem:
        """The problem, for an answer that needs S."""
        if not self._update.is_steady:
            instead = (
                "forgetting(horizons)" if self._update.is_linear else "simulate(law, horizons)"
            )
            kind = "a schedule" if self._update.is_linear else "an update that is not linear"
            raise ValueError(f"{kind} has no {what}, and this is {self._update}; use {instead}")
        return self._problem

    def __repr__(self) -> str:
        return f"FiniteLaw({len(self._data.tasks)} tasks in dimension {self.dimension})"

    def visible_gap(self, *, progress: Progress | None = None) -> float:
        """1 − ρ on the span that the tasks see, accurate however small it is."""
        return self._steady("rate").top_mode(progress or no_progress).gap

    def visible_gap_error(self) -> float:
        """An estimate of the relative error of `visible_gap`."""
        return self._steady("rate").top_mode().relative_error

    def forgetting(
        self, horizons: ArrayLike, order: OrderLike = "random", *, progress: Progress | None = None
    ) -> Curve:
        """F(k), the mean loss of wₖ on the k tasks met so far (Theorems 3.1 and 3.2)."""
        return self._exact(FORGETTING, horizons, order, progress)[0]

    def mean_loss(
        self, horizons: ArrayLike, order: OrderLike = "random", *, progress: Progress | None = None
    ) -> Curve:
        """Σ pⱼ·ℓⱼ(wₖ), the expected training loss of a newly drawn task."""
        return self._exact(MEAN_LOSS, horizons, order, progress)[0]

    def task_losses(
        self, horizons: ArrayLike, order: OrderLike = "random", *, progress: Progress | None = None
    ) -> list[Curve]:
        """ℓⱼ(wₖ) for each task, those of probability 0 included."""
        return self._exact(TASK_LOSSES, horizons, order, progress)

    def test_loss(
        self, horizons: ArrayLike, order: OrderLike = "random", *, progress: Progress | None = None
    ) -> Curve:
        """Σ pⱼ·(the loss of wₖ on task j's held-out rows)."""
        return self._exact(TEST_LOSS, horizons, order, progress)[0]

    def loss_increase(
        self, horizons: ArrayLike, order: OrderLike = "random", *, progress: Progress | None = None
    ) -> Curve:
        """F(k) less the loss that each task met had just after it was learned. It has a sign."""
        return self._exact(LOSS_INCREASE, horizons, order, progress)[0]

    def squared_error(
        self, horizons: ArrayLike, order: OrderLike = "random", *, progress: Progress | None = None
    ) -> Curve:
        """E‖wₖ − w*‖², including any part of a target that no task sees.

        With labels, w* is the least-squares solution of all the rows that is nearest the start.
        """
        return self._exact(SQUARED_ERROR, horizons, order, progress)[0]

    def floor(self) -> float:
        """The limit of F and of the mean loss in random order: 0 if one w fits all the labels.

        It is NaN if round-off hides it.
        """
        return float(noise.limit(self._steady("floor"), FORGETTING).as_one_point().values[0])

    def optimal_probabilities(
        self, *, minutes: float | None = None, progress: Progress | None = None
    ) -> OptimalProbabilities:
        """The probabilities with the largest `visible_gap`, and a bound that none can pass.

        The choice is among the tasks that can come up, which fix the span. After about so many
        `minutes`, the best so far is returned with its bound.
        """
        if (count := self._steady("rate").tasks.count) > MAX_OPTIMISED_TASKS:
            raise ValueError(
                f"optimal probabilities are limited to {MAX_OPTIMISED_TASKS:,} tasks, and there "
                f"are {count:,}; group the rows into fewer tasks"
            )
        limit = math.inf if minutes is None else number_between("`minutes`", minutes, 1e-7, 1e6)
        return optimal_probabilities(self._problem.operator, limit, progress or no_progress)

    def spectrum(self, *, progress: Progress | None = None) -> Spectrum:
        """Levels, β, ρ, η, c_top and the top eigenspace (Theorems 3.2 and 4.1), on a small span."""
        self._require_the_papers_case("β and c_top need", "rate() or forgetting()")
        return self._problem.once(Dense).spectrum(progress or no_progress)

    def principal_angles(self, subspace: ArrayLike) -> Floats:
        """Proposition 4.3's angles between the span of some row vectors and each null space.

        One ascending row per task, in radians, padded with π/2; NaN for a task of probability 0.
        """
        vectors = inputs.checked_task("subspace (one vector per row)", subspace, self.dimension)
        return self._problem.operator.principal_angles(row_basis(vectors))

    def describe(self) -> Description:
        """The tasks' sizes and ranks, their span, and how close the calls on rank were."""
        problem, tasks = self._problem, self._problem.tasks
        rows = np.array([len(task) for task in self._data.tasks])
        ranks = np.zeros_like(rows)
        for batch in tasks.batches:
            ranks[batch.numbers] = batch.rank
        target = "none fits" if tasks.disagree else "solution"
        return Description(
            rows=rows,
            ranks=ranks,
            probabilities=problem.probabilities.copy(),
            span=tasks.size,
            rank_tolerance=tasks.cut.tolerance,
            smallest_kept_singular_value=tasks.cut.smallest_kept,
            advised_rank_tolerance=tasks.cut.advice(short_precision(self._data.tasks)),
            classical_gap=problem.operator.classical_gap if self._update.is_steady else math.nan,
            target="random" if problem.start.radius else target,
            fit=self._posed[1],
            outputs=problem.start.outputs,
            update=str(self._update),
            starts_at_zero=not self._data.start.any(),
        )

    def gap_per_task(self, order: OrderLike) -> float | None:
        """Compute 1 minus the decay per step on the visible span, if the order has such a rate."""
        problem = self._in_order(order)
        return self.visible_gap() if problem.order.independent else gap_per_task(problem)

    def exact_reach(
        self,
        horizons: ArrayLike,
        order: OrderLike = "random",
        quantity: QuantityLike = "forgetting",
        minutes: float = 120,
    ) -> int:
        """Find the last horizon that the exact curve reaches in about so many minutes, or 0."""
        checked, measured = checked_horizons(horizons), checked_quantity(quantity)
        self._require_quantities((measured,))
        if not self._has_exact(measured, self._order(order)):
            return 0
        request = Request((FORGETTING if measured.looks_back else measured,), int(checked[-1]), 200)
        return choose(self._in_order(order), request, minutes).reach

    def has_rate(self, order: OrderLike = "random") -> bool:
        """Tell whether the update is linear and the same at every step, and the order built in."""
        return self._update.is_steady and not self._order(order).is_a_function

    def has_bound(self) -> bool:
        """Tell whether Theorem 4.2 applies: the tasks share a solution, and are fitted exactly."""
        return self._update.is_exact_fit and self._problem.is_the_papers

    def pass_length(self, order: OrderLike = "random") -> int:
        """Count the steps of one pass in this order. Random order has passes of one step."""
        return self._order(order).period

    @property
    def _task_names(self) -> list[str]:
        return self.origin.task_names or [str(number) for number in range(len(self._data.tasks))]

    def _order(self, order: OrderLike) -> Order:
        checked = checked_order(order, self._data.probabilities, self.origin.task_names)
        if checked.follows_the_error and self._data.has_random_target:
            raise ValueError(
                f"{checked.name} order follows the error, so it needs a target or labels"
            )
        return checked

    def _in_order(self, order: OrderLike = "random") -> Problem:
        checked = self._order(order)
        if checked.is_a_function or not self._update.is_linear:
            cause = f"the order {checked.name}" if checked.is_a_function else self._update
            raise ValueError(
                f"{cause} has no exact curve; use simulate(law, horizons, order=…, quantity=…) or "
                "train(law)"
            )
        return self._problem if checked.independent else replace(self._problem, order=checked)

    def _has_exact(self, quantity: Quantity, order: Order) -> bool:
        is_a_loss = quantity.function is None and not quantity.counts_classes
        is_solved = order.independent or not (order.draws or order.is_a_function)
        if quantity.less_own_losses and not order.independent:
            is_solved = is_solved and not self._data.has_random_target
        return is_a_loss and is_solved and self._update.is_linear

    def _exact(
        self, quantity: Quantity, horizons: ArrayLike, order: OrderLike, progress: Progress | None
    ) -> list[Curve]:
        checked, in_order = checked_horizons(horizons), self._order(order)
        progress = progress or no_progress
        self._require_quantities((quantity,))
        if not self._has_exact(quantity, in_order):
            cause = f"{in_order.name} order" if self._update.is_linear else self._update
            how = "" if in_order.independent else ", order=…"
            how += "" if quantity in (FORGETTING, TASK_LOSSES) else f', quantity="{quantity.name}"'
            raise ValueError(
                f"{cause} has no exact curve; use simulate(law, horizons{how}), or train(law)"
            )
        if quantity is LOSS_INCREASE:
            if in_order.independent:
                return [runs.loss_increase(self._problem, checked, progress)]
            plain = self._plain_simulator(order, (quantity,))
            return [plain.tally(quantity, checked, [0], range(1), progress).estimate()]
        if curves := short_run(self._data, self._update, in_order, quantity, checked):
            return curves
        problem = self._in_order(order)
        run = runs.exact_run(problem, (quantity,), checked)
        unseen = runs.unseen_error(problem) if quantity is SQUARED_ERROR else None
        return runs.exact_curves(problem, run, checked, progress, unseen)[quantity]

    def _require_quantities(self, quantities: Quantities) -> None:
        if TEST_LOSS in quantities and not self._data.test:
            raise ValueError("test_loss needs held-out rows; give the law `test`")
        if ACCURACY in quantities and not self._data.has_classes:
            raise ValueError(NEEDS_CLASSES)

    def _require_the_papers_case(self, what: str, instead: str) -> None:
        if not self._steady("spectrum or bound").is_the_papers:
            update = self._update
            reason = "no w fits these labels" if update.is_exact_fit else f"this is {update}"
            raise ValueError(
                f"{what} the exact fit of tasks that share a solution, and {reason}; use {instead}"
            )

    def with_update(self, update: UpdateLike) -> "FiniteLaw":
        """Give the law of the same tasks, learned by `update` in the place of the exact fit."""
        other = copy.copy(self)
        vars(other).pop("_posed", None)
        other._update = only_update(self._update, update)
        other._update.check([self._data.tasks[number] for number in self._data.by_shape])
        return other

    def fingerprint(self) -> list[Floats]:
        """Give the tasks, their labels and all the settings, as arrays."""
        data = self._data
        parts = [*data.tasks, *data.labels, *(part for pair in data.test for part in pair)]
        parts += [] if data.target is None else [data.target]
        settings = np.array([data.rank_tolerance, self._keep_misfit])
        return [*parts, data.start, data.probabilities, settings, update_as_numbers(self._update)]

    def _is_zero(self, horizons: Ints) -> NDArray[np.bool_]:
        return self._problem.forgets_nothing(horizons)

    def _sees_everything(self) -> bool:
        return self._steady("rate").tasks.unseen == 0

    def _log10_bound_scale(self, *, visible: bool) -> float:
        self._require_the_papers_case("Theorem 4.2 needs", "forgetting()")
        return log10_bound_scale(self._problem, visible=visible)

    def _apply(self, matrix: Floats) -> Floats:
        return self._steady("operator S").operator.apply_in_full(matrix)

    def _pass_length(self, order: Order) -> int:
        return len(self._data.by_shape) if order.independent else order.period

    def _takes_the_plain_loop(
        self, order: OrderLike, quantity: Quantity, method: str | None
    ) -> bool:
        checked, data = self._order(order), self._data
        if not (quantity is FORGETTING and checked.draws and self._update.is_steady):
            return True
        # Under a floor the loop gives the literal simulator's very paths, and needs no span.
        if checked.independent or method not in (None, "literal") or len(data.tasks) > _FEW_TASKS:
            return False
        kinds = {(design.rows.size, design.rank) for design in data.designs}
        return len(kinds) == len(dict(kinds)) and data.clearly_disagrees()

    def _plain_simulator(self, order: OrderLike, quantities: Quantities) -> PlainSimulator:
        self._require_quantities(quantities)
        begin = partial(ListedTasks, self._data)
        return PlainSimulator(begin, self._update, self._order(order), self._data.has_random_target)

    def _simulators(self, order: OrderLike, family_seed: int, quantity: Quantity) -> Simulators:
        problem = self._in_order(order)
        literal = {"literal": partial(runs.literal_simulator, problem)}
        resampled = {"resampled": partial(runs.resampled_simulator, problem)}
        # A plain mean is the paper's estimator, and a floor keeps it from running low.
        is_plain = problem.order.independent or problem.tasks.disagree
        return literal | resampled if is_plain else resampled | literal
