"""A law on a finite list of tasks."""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spectral_forgetting.curve import Curve, Floats, Ints, Progress, checked_horizons, no_progress
from spectral_forgetting.laws import inputs
from spectral_forgetting.laws.base import ExactLaw
from spectral_forgetting.laws.description import Description, Origin
from spectral_forgetting.laws.study import Study
from spectral_forgetting.simulation.blocks import Simulator
from spectral_forgetting.simulation.literal import LiteralSimulator, Task
from spectral_forgetting.simulation.particles import ParticleSimulator
from spectral_forgetting.tasks.factorised import factorise
from spectral_forgetting.tasks.ranks import default_tolerance, row_basis
from spectral_forgetting.tasks.start import Start, is_invisible
from spectral_forgetting.theory.finite.curves import Curves
from spectral_forgetting.theory.finite.operator import Operator
from spectral_forgetting.theory.finite.problem import Problem
from spectral_forgetting.theory.spectrum import Spectrum

MAX_ENTRIES = 200_000_000
MAX_SIDE = 4096


class FiniteLaw(ExactLaw):
    """Task j, an nⱼ × d array with the loss ‖Xⱼ(w − w*)‖²/nⱼ, comes up with probability pⱼ.

    With no `target` w*, results are averaged over unit targets. With no `probabilities`, tasks
    are equally likely. Once rows are scaled to length 1, a singular value below `rank_tolerance`
    times the largest counts as 0; the default follows the precision of the arrays.
    """

    origin = Origin()

    def __init__(
        self,
        tasks: Iterable[ArrayLike],
        target: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        *,
        rank_tolerance: float | None = None,
    ) -> None:
        arrays = inputs.checked_tasks(tasks)
        self.dimension = arrays[0].shape[1]
        self._rows = np.array([len(array) for array in arrays])
        require_size(int(self._rows.sum()), self.dimension)
        weights = inputs.checked_probabilities(probabilities, len(arrays))
        if rank_tolerance is None:
            rank_tolerance = default_tolerance(arrays)
        tolerance = inputs.checked_rank_tolerance(rank_tolerance)

        errors: Floats = np.zeros((self.dimension, 1))
        if target is not None:
            errors = -inputs.checked_target(target, self.dimension)[:, None]
        drawn = np.flatnonzero(weights)
        invisible = is_invisible(errors, [arrays[number] for number in drawn])
        factorised = factorise(arrays, drawn, tolerance)
        del arrays  # the operator copies the bases, and three copies would be one too many
        operator = Operator.of(factorised, weights)
        start = Start.of(errors, operator.tasks.span, random_target=target is None)
        if invisible:
            start = replace(start, errors=np.zeros_like(start.errors))
        self._problem = Problem(operator, start)
        self._curves = Curves(self._problem)

    def __repr__(self) -> str:
        return f"FiniteLaw({len(self._rows)} tasks in dimension {self.dimension})"

    def visible_gap(self, *, progress: Progress | None = None) -> float:
        """1 − ρ on the span that the tasks see, accurate however small it is."""
        return self._problem.top_mode(progress or no_progress).gap

    def visible_gap_error(self) -> float:
        """An estimate of the relative error of `visible_gap`."""
        return self._problem.top_mode().relative_error

    def forgetting(self, horizons: ArrayLike, *, progress: Progress | None = None) -> Curve:
        """F(k), the expected mean loss on the k tasks met so far (Theorems 3.1 and 3.2)."""
        return self.study().exact("forgetting", checked_horizons(horizons), progress or no_progress)

    def squared_error(self, horizons: ArrayLike, *, progress: Progress | None = None) -> Curve:
        """E‖wₖ − w*‖², including any part of w* that no task sees."""
        checked = checked_horizons(horizons)
        return self.study().exact("squared_error", checked, progress or no_progress, visible=False)

    def spectrum(self, *, progress: Progress | None = None) -> Spectrum:
        """Levels, β, ρ, η, c_top and the top eigenspace (Theorems 3.2 and 4.1), on a small span."""
        return self._curves.spectrum(progress or no_progress)

    def principal_angles(self, subspace: ArrayLike) -> Floats:
        """Proposition 4.3's angles between the span of some row vectors and each null space.

        One ascending row per task, in radians, padded with π/2; NaN for a task of probability 0.
        """
        vectors = inputs.checked_task("subspace (one vector per row)", subspace, self.dimension)
        return self._problem.operator.principal_angles(row_basis(vectors))

    def describe(self) -> Description:
        """The tasks' sizes and ranks, their span, and how close the calls on rank were."""
        tasks, operator = self._problem.tasks, self._problem.operator
        ranks = np.zeros_like(self._rows)
        for batch in tasks.batches:
            ranks[batch.numbers] = batch.rank
        return Description(
            rows=self._rows.copy(),
            ranks=ranks,
            probabilities=operator.probabilities.copy(),
            span=tasks.size,
            rank_tolerance=tasks.cut.tolerance,
            smallest_kept_singular_value=tasks.cut.smallest_kept,
            advised_rank_tolerance=tasks.cut.advice(),
            classical_gap=float(operator.visibility.min(initial=1)),
            target="random" if self._problem.start.radius else "solution",
        )

    def study(self) -> Study:
        """What `analyze` and the workflow use: the curves, their costs and their landmarks."""
        return Study(self._curves)

    def _is_zero(self, horizons: Ints) -> NDArray[np.bool_]:
        return self._curves.forgets_nothing(horizons)

    def _sees_everything(self) -> bool:
        return self._problem.tasks.unseen == 0

    def _log10_bound_scale(self, *, visible: bool) -> float:
        return self._problem.log10_bound_scale(visible=visible)

    def _apply(self, matrix: Floats) -> Floats:
        return self._problem.operator.apply_in_full(matrix)

    def _simulators(self, family_seed: int) -> Mapping[str, Callable[[], Simulator]]:
        return {
            "literal": self._literal_simulator,
            "resampled": lambda: ParticleSimulator(self.study().chain(), resample=True),
        }

    def _literal_simulator(self) -> Simulator:
        """On the visible span, where round-off has nowhere to hide."""
        problem = self._problem
        tasks = [Task(task.bases[0], task.rows[0]) for task in problem.tasks.each()]
        numbers = np.concatenate([batch.numbers for batch in problem.tasks.batches])
        edges = np.cumsum(problem.operator.probabilities[numbers])[:-1].tolist()
        log10_unit = problem.log10_loss_unit - problem.start.log10_size
        return LiteralSimulator(
            problem.start, lambda rng: tasks[bisect(edges, rng.random())], log10_unit
        )


def require_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_ENTRIES or min(rows, columns) > MAX_SIDE:
        raise ValueError(
            f"the tasks stack to {rows:,} × {columns:,}, past the limit of {MAX_ENTRIES:,} entries "
            f"with a shorter side of {MAX_SIDE:,}; use fewer rows or fewer features"
        )
