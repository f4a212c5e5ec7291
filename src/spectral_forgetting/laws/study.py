"""A finite law's curves on its visible span, by a method that the caller can budget for."""

import math
from collections.abc import Sequence

import numpy as np

from spectral_forgetting.curve import Curve, Estimate, Floats, Ints, Progress, log10
from spectral_forgetting.laws.choice import MAX_MINUTES, Choice, choose
from spectral_forgetting.simulation.blocks import block_sizes, combine, run_blocks
from spectral_forgetting.simulation.finite import FiniteChain
from spectral_forgetting.simulation.particles import ParticleSimulator
from spectral_forgetting.tasks.request import Request
from spectral_forgetting.theory.bounds import log10_powers
from spectral_forgetting.theory.finite.curves import Curves, Quantity
from spectral_forgetting.theory.finite.recursion import Recursion
from spectral_forgetting.theory.landmarks import Landmarks, find_landmarks
from spectral_forgetting.theory.values import Trace


class Study:
    def __init__(self, curves: Curves) -> None:
        self._curves, self._problem = curves, curves.problem

    def choose(
        self, quantity: Quantity, last: int, count: int, minutes: float, paths: int = 0
    ) -> Choice:
        """The method for `count` horizons up to `last`."""
        if self._curves.why_zero(quantity):
            return Choice(Recursion, last, 0)
        tasks = self._problem.tasks
        request = Request(
            span=tasks.size,
            tasks=sum(len(batch.numbers) for batch in tasks.batches),
            batches=len(tasks.batches),
            ranks=sum(len(batch.numbers) * batch.rank for batch in tasks.batches),
            top_rank=max(batch.rank for batch in tasks.batches),
            outputs=self._problem.start.errors.shape[1],
            decades=-math.log10(self._problem.operator.visibility[-1]),
            forgetting=quantity == "forgetting",
            last=last,
            count=count,
        )
        return choose(request, minutes, paths)

    def exact(
        self,
        quantity: Quantity,
        horizons: Ints,
        progress: Progress,
        choice: Choice | None = None,
        *,
        visible: bool = True,
    ) -> Curve:
        """By the chosen solver or, with none, by the one that the library's own limit allows."""
        choice = choice or self.choose(quantity, int(horizons[-1]), len(horizons), MAX_MINUTES)
        if choice.solver is None or choice.reach < horizons[-1]:
            raise ValueError(
                f"for these tasks the exact curve reaches k = {choice.reach:,} within the limit of "
                f"about {MAX_MINUTES} minutes, and {horizons[-1]:,} was asked for; use "
                'squared_error(), simulate(..., method="resampled") or upper_bound() instead'
            )
        values = self._trace(quantity, choice, progress)(horizons)
        if not visible:
            values += self._curves.hidden_error
        method = self._curves.why_zero(quantity) or choice.solver.name
        return values.curve(horizons, f"exact: {method}")

    def landmarks(
        self, quantity: Quantity, tolerance: float, choice: Choice, progress: Progress
    ) -> Landmarks:
        """The peak and the last crossing, by a solver that reaches every horizon."""
        trace = self._trace(quantity, choice, progress)
        return find_landmarks(trace, math.log10(tolerance), -math.inf)

    def resampled(
        self,
        quantities: Sequence[Quantity],
        horizons: Ints,
        paths: int,
        seed: int,
        progress: Progress,
    ) -> dict[Quantity, Estimate]:
        """Several quantities from the same paths."""
        others = [quantity for quantity in quantities if quantity != "forgetting"]
        simulator = ParticleSimulator(self.chain(others), resample=True)
        sizes = block_sizes("resampled", paths)
        samples = run_blocks(simulator, horizons, [seed], sizes, 0, progress)
        found = {
            quantity: combine("resampled", horizons, paths, samples, index)
            for index, quantity in enumerate(["forgetting", *others])
        }
        found["forgetting"].log10[self._curves.forgets_nothing(horizons)] = -np.inf
        return {quantity: found[quantity] for quantity in quantities}

    def chain(self, others: Sequence[Quantity] = ()) -> FiniteChain:
        problem, curves = self._problem, self._curves
        readouts = [batch for quantity in others for batch in curves.readouts(quantity)]
        units = np.array([curves.log10_unit(quantity) for quantity in ("forgetting", *others)])
        probabilities = problem.operator.probabilities
        return FiniteChain(problem.tasks, probabilities, problem.start, readouts, units)

    def log10_bound(self, quantity: Quantity, horizons: Ints) -> Floats:
        """A bound that only falls.

        For F it is Theorem 4.2 without its factor (k − 1)/k. For the squared error it is the
        better of the classical bound and tr Sᵏ(A) ≤ √n·ρᵏ·‖A‖_F.
        """
        problem, start = self._problem, self._problem.start
        if quantity == "forgetting":
            return log10_powers(problem.gap, horizons - 1) + problem.log10_bound_scale(visible=True)
        scale = log10(math.sqrt(problem.tasks.size) * np.linalg.norm(start.moment))
        spectral = log10_powers(problem.gap, horizons) + scale + start.log10_size
        return np.minimum(spectral, self.log10_classical_bound(horizons))

    def log10_classical_bound(self, horizons: Ints) -> Floats:
        """Kaczmarz's bound on the squared error, which holds at every step."""
        start = self._problem.start
        first = log10(np.trace(start.moment)) + start.log10_size
        return log10_powers(self._problem.operator.visibility[-1], horizons) + first

    def _trace(self, quantity: Quantity, choice: Choice, progress: Progress) -> Trace:
        assert choice.solver is not None
        return self._curves.trace(quantity, choice.solver, progress, recheck=choice.recheck)
