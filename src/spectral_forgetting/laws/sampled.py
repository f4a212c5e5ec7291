"""A law that is known only through a function that draws a task."""

from collections.abc import Callable, Iterator, Mapping
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spectral_forgetting.curve import Floats, Ints
from spectral_forgetting.laws import inputs
from spectral_forgetting.laws.base import Law, require_literal
from spectral_forgetting.laws.finite import FiniteLaw, require_size
from spectral_forgetting.simulation.blocks import Simulator
from spectral_forgetting.simulation.literal import LiteralSimulator, Task
from spectral_forgetting.tasks.ranks import row_basis
from spectral_forgetting.tasks.start import Start

_TASKS_TO_JUDGE = 32


class SampledLaw(Law):
    """`draw(rng)` gives one n × d task from a NumPy generator, its only source of randomness.

    With no `target`, results are averaged over unit targets.
    """

    def __init__(
        self, draw: Callable[[np.random.Generator], ArrayLike], target: ArrayLike | None = None
    ) -> None:
        if not callable(draw):
            raise ValueError("draw must be a function of a generator; for a list, use FiniteLaw")
        self._draw = draw
        self._target = None if target is None else inputs.checked_target(target, None)
        if self._target is None:
            first = inputs.checked_task("a drawn task", draw(np.random.default_rng(0)), None)
            self.dimension = first.shape[1]
        else:
            self.dimension = len(self._target)

    def sample(self, count: int, *, seed: inputs.Seed = 0) -> FiniteLaw:
        """`count` drawn tasks, equally likely: Appendix E's Ŝ_M, with its ρ̂ and Î(A).

        ρ̂ is biased upward, being a maximum over the sample's noise; Î(A) is unbiased.
        """
        count = inputs.whole_number("count", count, 1, 1_000_000)
        rng = np.random.default_rng(inputs.checked_seed(seed))

        def tasks() -> Iterator[Floats]:
            rows = 0
            for number in range(count):
                task = self._checked_draw(rng, f"drawn task {number}")
                rows += len(task)
                require_size(rows, self.dimension)
                yield task

        return FiniteLaw(tasks(), self._target)

    def _checked_draw(self, rng: np.random.Generator, name: str = "a drawn task") -> Floats:
        # A copy, in case the function reuses one buffer.
        return inputs.checked_task(name, self._draw(rng), self.dimension).copy()

    def _simulators(self, family_seed: int) -> Mapping[str, Callable[[], Simulator]]:
        require_literal(self.dimension, "sample() and the finite law")
        target = np.zeros(self.dimension) if self._target is None else self._target
        start = Start.of(-target[:, None], None, random_target=self._target is None)

        def draw(rng: np.random.Generator) -> Task:
            task = self._checked_draw(rng)
            return Task(row_basis(task), task.astype(float) / np.sqrt(len(task)))

        return {"literal": lambda: LiteralSimulator(start, draw)}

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
