"""A law on a finite list of tasks."""

from bisect import bisect
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spectral_forgetting.curve import Curve, Floats, Progress, checked_horizons, no_progress
from spectral_forgetting.laws import inputs
from spectral_forgetting.laws.base import ExactLaw, random_direction
from spectral_forgetting.simulation.blocks import Simulator
from spectral_forgetting.simulation.finite import FiniteChain
from spectral_forgetting.simulation.literal import LiteralSimulator
from spectral_forgetting.simulation.particles import ParticleSimulator
from spectral_forgetting.theory import operator
from spectral_forgetting.theory.finite import FiniteTheory
from spectral_forgetting.theory.geometry import build_geometry, default_tolerance, row_basis
from spectral_forgetting.theory.spectrum import Spectrum

MAX_ENTRIES = 200_000_000
MAX_SIDE = 4096


class FiniteLaw(ExactLaw):
    """Task j, an nⱼ × d array with the loss ‖Xⱼ(w − w*)‖²/nⱼ, comes up with probability pⱼ.

    With no `target` w*, results are averaged over unit targets. With no `probabilities`, tasks
    are equally likely. Once rows are scaled to length 1, a singular value below `rank_tolerance`
    times the largest counts as 0; the default follows the precision of the arrays.
    """

    def __init__(
        self,
        tasks: Iterable[ArrayLike],
        target: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        *,
        rank_tolerance: float | None = None,
    ) -> None:
        checked: list[Floats] = []
        for number, task in enumerate(tasks):
            dimension = checked[0].shape[1] if checked else None
            checked.append(inputs.checked_task(f"task {number}", task, dimension))
        if not checked:
            raise ValueError("a finite law needs at least one task")
        self.dimension = checked[0].shape[1]
        require_size(sum(map(len, checked)), self.dimension)

        if target is not None:
            target = inputs.checked_target(target, self.dimension)
        weights = inputs.checked_probabilities(probabilities, len(checked))
        if rank_tolerance is None:
            rank_tolerance = default_tolerance(checked)
        tolerance = inputs.number_between("rank_tolerance", rank_tolerance, 1e-16, 0.5)
        self._theory = FiniteTheory(build_geometry(checked, weights, tolerance), target)

    def __repr__(self) -> str:
        count = len(self._theory.geometry.probabilities)
        return f"FiniteLaw({count} tasks in dimension {self.dimension})"

    def visible_gap(self, *, progress: Progress | None = None) -> float:
        return self._theory.visible_gap(progress or no_progress)

    def forgetting(self, horizons: ArrayLike, *, progress: Progress | None = None) -> Curve:
        return self._theory.forgetting(checked_horizons(horizons), progress or no_progress)

    def squared_error(self, horizons: ArrayLike, *, progress: Progress | None = None) -> Curve:
        return self._theory.squared_error(checked_horizons(horizons), progress or no_progress)

    def spectrum(self, *, progress: Progress | None = None) -> Spectrum:
        return self._theory.spectrum(progress or no_progress)

    def principal_angles(self, subspace: ArrayLike) -> Floats:
        """Proposition 4.3's angles between the span of some row vectors and each null space.

        One ascending row per task, in radians, padded with π/2; NaN for a task of probability 0.
        """
        vectors = inputs.checked_task("subspace (one vector per row)", subspace, self.dimension)
        return operator.principal_angles(self._theory.geometry, row_basis(vectors))

    def _sees_everything(self) -> bool:
        return self._theory.geometry.unseen == 0

    def _log10_bound_scale(self, *, visible: bool) -> float:
        return self._theory.log10_bound_scale(visible=visible)

    def _apply(self, matrix: Floats) -> Floats:
        return operator.apply_in_full(self._theory.geometry, matrix)

    def _with_target(self, target: Floats) -> Self:
        """The same tasks, without factorising them again."""
        law = copy(self)
        law._theory = FiniteTheory(self._theory.geometry, target)
        return law

    def _chain(self, kind: type[FiniteChain], log10_unit: float) -> FiniteChain:
        """The law's steps on the visible span, where round-off has nowhere to hide."""
        theory, geometry = self._theory, self._theory.geometry
        numbers, bases, rows = zip(*geometry.members(), strict=True)

        def target(rng: np.random.Generator) -> Floats:
            if theory.direction is None:
                return random_direction(self.dimension, rng)[: geometry.size]
            return theory.direction

        tasks = list(zip(bases, rows, strict=True))
        return kind(tasks, geometry.probabilities[list(numbers)], target, log10_unit)

    def _simulators(self, family_seed: int) -> Mapping[str, Callable[[], Simulator]]:
        chain = self._chain(FiniteChain, self._theory.log10_loss_unit)
        edges = np.cumsum(chain.probabilities)[:-1].tolist()

        def draw(rng: np.random.Generator) -> tuple[Floats, Floats]:
            return chain.tasks[bisect(edges, rng.random())]

        return {
            "literal": lambda: LiteralSimulator(chain.target, draw, chain.log10_unit),
            "resampled": lambda: ParticleSimulator(chain, resample=True),
        }


def require_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_ENTRIES or min(rows, columns) > MAX_SIDE:
        raise ValueError(
            f"the tasks stack to {rows:,} × {columns:,}, past the limit of {MAX_ENTRIES:,} entries "
            f"with a shorter side of {MAX_SIDE:,}; use fewer rows or fewer features"
        )
