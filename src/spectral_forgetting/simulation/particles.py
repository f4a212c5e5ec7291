"""Many paths at once, each a rescaled error with a weight: plain, or resampled.

After each step a path's weight is multiplied by h(new)/h(old), for a quadratic form h, and its
error is rescaled to h = 1. Left alone, the weights drift apart until a few paths carry the mean.
Resampling moves the effort to those paths and keeps the estimate unbiased.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from spectral_forgetting.curve import Floats, Ints, log10
from spectral_forgetting.simulation.blocks import VANISHED, Samples, Tick

_CHUNK_STEPS = 32
# Every step of a block's paths stays in memory until the last horizon.
MAX_HISTORY_ENTRIES = 70_000_000


class Chain(Protocol):
    """The steps of a law. It keeps the state of its paths in any form, always scaled to h = 1."""

    fields: int  # numbers recorded per path and step
    log10_units: Floats  # of each quantity that it measures; the first is F

    def start(self, paths: int, rng: np.random.Generator) -> tuple[Any, Floats]:
        """The first state, and what its h was."""

    def take(self, state: Any, parents: Ints) -> Any:
        """The state of these paths."""

    def draw(self, steps: int, paths: int, rng: np.random.Generator) -> Floats:
        """Records of new tasks, as steps × fields × paths."""

    def step(self, state: Any, record: Floats) -> Floats:
        """Learn in place, complete the record, and give what h came to."""

    def measure(
        self, state: Any, past: Iterator[Floats], horizon: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Quantities × paths, and their round-off, given the paths' records, latest chunk first."""


@dataclass(frozen=True)
class ParticleSimulator:
    """Gives one sample per path or, when it resamples, one for the whole group."""

    chain: Chain
    resample: bool

    def __call__(self, horizons: Ints, paths: int, rng: np.random.Generator, tick: Tick) -> Samples:
        chain, longest = self.chain, longest_horizon(self.chain.fields, paths)
        if horizons[-1] > longest:
            raise ValueError(
                f"this simulator reaches k = {longest:,} with blocks of {paths} paths, and "
                f"{horizons[-1]:,} was asked for; use forgetting() for the exact curve"
            )

        state, sizes = chain.start(paths, rng)
        log_weights = _log10_sizes(sizes)
        history: list[tuple[Floats, Ints]] = []  # records, and each path's place in the one before
        measured, step = [], 0
        for horizon in horizons.tolist():
            while step < horizon:
                records = chain.draw(min(_CHUNK_STEPS, horizon - step), paths, rng)
                origins = np.arange(paths)
                for done, record in enumerate(records):
                    if self.resample and (parents := _resample(log_weights, rng)) is not None:
                        state, origins = chain.take(state, parents), origins[parents]
                        records[:done] = records[:done].take(parents, axis=2)
                    log_weights += _log10_sizes(chain.step(state, record))
                history.append((records, origins))
                step += len(records)
                tick(len(records) * paths)
            found = chain.measure(state, self._past(history), horizon, rng)
            measured.append(log_weights + log10(found) + chain.log10_units[:, None])
        values, noise = np.transpose(measured, (1, 3, 2, 0))
        return Samples(values, noise)

    def _past(self, history: list[tuple[Floats, Ints]]) -> Iterator[Floats]:
        ancestors: Ints = np.arange(len(history[0][1]))
        for records, origins in reversed(history):
            yield records.take(ancestors, axis=2) if self.resample else records
            ancestors = origins[ancestors]


def longest_horizon(fields: int, paths: int) -> int:
    return MAX_HISTORY_ENTRIES // (fields * paths)


def divisors(sizes: Floats) -> Floats:
    """What scales errors of these h to h = 1. Those that have vanished are left alone."""
    vanished = sizes <= VANISHED
    return np.sqrt(np.where(vanished, 1, sizes) if np.count_nonzero(vanished) else sizes)


def _log10_sizes(sizes: Floats) -> Floats:
    vanished = sizes <= VANISHED
    return log10(np.where(vanished, 0, sizes)) if np.count_nonzero(vanished) else np.log10(sizes)


def _resample(log_weights: Floats, rng: np.random.Generator) -> Ints | None:
    """Once the effective size is under half, choose parents and level the weights in place."""
    largest, paths = log_weights.max(), len(log_weights)
    if largest == -np.inf:
        return None
    weights = np.exp((log_weights - largest) * np.log(10))
    if weights.sum() ** 2 >= paths / 2 * np.square(weights).sum():
        return None
    log_weights[:] = largest + np.log10(weights.mean())
    # Systematic resampling: evenly spaced marks with one random offset.
    edges = np.cumsum(weights)
    return np.searchsorted(edges / edges[-1], (np.arange(1, paths + 1) - rng.random()) / paths)
