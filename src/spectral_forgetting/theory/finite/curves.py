"""A finite law's curves from any solver: their units, exact zeros, and a second opinion."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Literal, cast

import numpy as np
from numpy.typing import NDArray

from spectral_forgetting.curve import Ints, Progress, no_progress
from spectral_forgetting.tasks.factorised import Batch
from spectral_forgetting.tasks.ranks import EPS
from spectral_forgetting.theory.finite.dense import Dense
from spectral_forgetting.theory.finite.problem import Problem
from spectral_forgetting.theory.finite.solver import Solver
from spectral_forgetting.theory.spectrum import Spectrum
from spectral_forgetting.theory.values import Trace, Values

Quantity = Literal["forgetting", "squared_error"]
# The error is taken to be this many times the largest move that changed last digits caused.
_SAFETY = 25


class Curves:
    """Solvers are kept between calls. That saves time, and changes no result."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._solvers: dict[type[Solver], Solver] = {}

    def solver(self, kind: type[Solver]) -> Solver:
        if kind not in self._solvers:
            self._solvers[kind] = kind(self.problem)
        return self._solvers[kind]

    def why_zero(self, quantity: Quantity) -> str | None:
        """The reason, if the curve is 0 at every horizon."""
        if quantity == "forgetting":
            return "no task is disturbed" if self.problem.never_forgets else None
        return "one task solves it" if self.problem.solved_at_once else None

    def forgets_nothing(self, horizons: Ints) -> NDArray[np.bool_]:
        """Where F is exactly 0."""
        return self.problem.never_forgets | (self.problem.tasks.exact_fit & (horizons == 1))

    @property
    def hidden_error(self) -> Values:
        """The squared error outside the span."""
        start = self.problem.start
        return Values.of([start.hidden], 4 * EPS * math.sqrt(start.hidden), start.log10_size)

    def spectrum(self, progress: Progress) -> Spectrum:
        return cast(Dense, self.solver(Dense)).spectrum(progress)

    def log10_unit(self, quantity: Quantity) -> float:
        problem = self.problem
        return problem.start.log10_size if quantity == "squared_error" else problem.log10_loss_unit

    def readouts(self, quantity: Quantity) -> list[Batch]:
        """Tasks whose losses are the quantity."""
        identity = np.eye(self.problem.tasks.size)[None]
        return [Batch.plain(np.zeros(1, int), identity, identity)]

    def trace(
        self, quantity: Quantity, kind: type[Solver], progress: Progress, *, recheck: bool
    ) -> Trace:
        """The quantity on the visible span.

        A solver bounds its round-off in advance, and generously. With `recheck`, what that leaves
        unresolved is solved again from disturbed data, to see how much round-off really matters.
        """
        if self.why_zero(quantity):
            return lambda horizons: Values.of(np.zeros(len(horizons)), 0)
        found = self._unchecked(quantity, kind, progress)
        copies: list[Trace] = []

        def trace(horizons: Ints) -> Values:
            values = found(horizons)
            if quantity == "forgetting":
                values = values.zero_where(self.forgets_nothing(horizons))
            resolved = values.resolved(horizons)
            if recheck and not resolved.all():
                if not copies:
                    copies.extend(
                        c._unchecked(quantity, kind, no_progress) for c in self._disturbed
                    )
                moves = np.max([values.distance(copy(horizons)) for copy in copies], axis=0)
                error = np.minimum(values.error, _SAFETY * moves + 1e-10 * np.abs(values.scaled))
                values = replace(values, error=np.where(resolved, values.error, error))
            return values.times_ten_to(self.log10_unit(quantity))

        return trace

    def _unchecked(self, quantity: Quantity, kind: type[Solver], progress: Progress) -> Trace:
        if quantity == "forgetting":
            return self.solver(kind).forgetting(progress)
        losses = self.solver(kind).losses(self.readouts(quantity), progress)
        return lambda horizons: losses(horizons)[0]

    @cached_property
    def _disturbed(self) -> list["Curves"]:
        return [Curves(self.problem.disturbed(seed)) for seed in range(2)]
