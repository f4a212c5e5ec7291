"""Means over paths of the plain loop. Only running sums are kept, however many paths there are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Self

import numpy as np

from spectral_forgetting.curve import ONE_PATH, Floats, Ints, Progress, log10
from spectral_forgetting.learning.curriculum import Curriculum
from spectral_forgetting.learning.loop import Loop
from spectral_forgetting.learning.orders import Order
from spectral_forgetting.learning.quantities import Quantities, Quantity
from spectral_forgetting.learning.updates import Update
from spectral_forgetting.simulation.blocks import block_stream, blocks_of
from spectral_forgetting.tally import Tally

# The plain loop takes every step, at some tens of microseconds each.
MAX_STEPS = 10_000_000


@dataclass(frozen=True)
class PlainSimulator:
    """`begin` gives a path's tasks. `draws` says whether that alone makes paths differ."""

    begin: Callable[[np.random.Generator], Curriculum]
    update: Update
    order: Order
    draws: bool

    def with_order(self, order: Order) -> Self:
        return replace(self, order=order)

    def loop(self, steps: int, seed: Sequence[int], path: int, rng: np.random.Generator) -> Loop:
        """The path with this number, which draws its tasks from its block's stream."""
        if steps > MAX_STEPS:
            raise ValueError(
                f"the plain loop is limited to {MAX_STEPS:,} steps, and {steps:,} were asked for; "
                "use shorter horizons"
            )
        own_seed = partial(np.random.SeedSequence, seed, spawn_key=(path, 0, 0))
        return Loop(self.begin(rng), self.update, self.order, steps, rng, own_seed)

    def tally(
        self,
        quantity: Quantity,
        horizons: Ints,
        seed: Sequence[int],
        paths: range,
        progress: Progress,
    ) -> Tally:
        """Tally these paths, from the start of a block. One that draws nothing is run once."""
        runs, blocks, done = self.update.runs(horizons), [], 0
        for block, size in blocks_of("literal", paths).items():
            streams, samples = [block_stream(seed, block) for _ in runs], []
            for path in range(paths.start + done, paths.start + done + size):
                measured, drew = [], self.draws or self.order.draws
                for run, stream in zip(runs, streams, strict=True):
                    loop = self.loop(int(run[-1]), seed, path, stream)
                    measured.append(_measured(loop, (quantity,), run)[:, 0])
                    drew = drew or loop.path._has_drawn()
                samples.append(np.concatenate(measured).T)
                if not drew:
                    break
            values, errors = np.swapaxes(samples, 0, 1)
            method, signs = "literal" if drew else ONE_PATH, np.where(values < 0, -1.0, 1.0)
            errors = np.where(np.isfinite(values), errors, np.inf)
            blocks.append(
                Tally.of_samples(horizons, method, log10(abs(values)), log10(errors), signs)
            )
            done = done + size if drew else len(paths)
            progress(done * int(horizons[-1]), len(paths) * int(horizons[-1]))
            if not drew:
                break
        return Tally.joined(blocks)


def _measured(loop: Loop, quantities: Quantities, horizons: Ints) -> Floats:
    """Horizons × quantities × (the value, its round-off)."""
    wanted = set(horizons.tolist())
    has_own_losses = any(quantity.less_own_losses for quantity in quantities)
    steps = islice(loop.run(with_own_losses=has_own_losses), horizons[-1])
    with np.errstate(over="ignore"):
        return np.array([list(map(loop.measure, quantities)) for t in steps if t in wanted], float)
