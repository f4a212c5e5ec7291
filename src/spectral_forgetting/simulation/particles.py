"""Many paths at once, each a rescaled error with a weight: plain, or resampled.

After each step a path's weight is multiplied by h(new)/h(old), for a quadratic form h, and its
error is rescaled to h = 1. Left alone, the weights drift apart until a few paths carry the mean.
Resampling moves the effort to those paths and keeps the estimate unbiased.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spectral_forgetting.curve import Floats, Ints, log10
from spectral_forgetting.simulation.blocks import VANISHED, Tick

_CHUNK_STEPS = 32
# Every step of a block's paths stays in memory until the last horizon.
_MAX_HISTORY_ENTRIES = 70_000_000


class Chain(Protocol):
    """The steps of a law. The last axis of every array runs over paths."""

    fields: int  # numbers recorded per path and step
    log10_unit: float  # of the loss

    def start(self, paths: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The first errors and their h."""

    def draw(self, steps: int, paths: int, rng: np.random.Generator) -> Floats:
        """Records of new tasks, as steps × fields × paths."""

    def step(self, errors: Floats, record: Floats) -> Floats:
        """Project the errors in place, complete the record, and give the new h."""

    def total_loss(
        self, errors: Floats, past: Iterator[Floats], rng: np.random.Generator
    ) -> Floats:
        """Σₜ ℓₜ of the errors, given the records of their own pasts, latest chunk first."""


@dataclass(frozen=True)
class ParticleSimulator:
    """Gives one sample per path or, when it resamples, one for the whole group."""

    chain: Chain
    resample: bool

    def longest_horizon(self, paths: int) -> int:
        return _MAX_HISTORY_ENTRIES // (self.chain.fields * paths)

    def __call__(self, horizons: Ints, paths: int, rng: np.random.Generator, tick: Tick) -> Floats:
        chain, longest = self.chain, self.longest_horizon(paths)
        if horizons[-1] > longest:
            raise ValueError(
                f"this simulator reaches k = {longest:,} with blocks of {paths} paths, and "
                f"{horizons[-1]:,} was asked for; use forgetting() for the exact curve"
            )

        errors, sizes = chain.start(paths, rng)
        log_weights = _rescale(errors, sizes)
        history: list[tuple[Floats, Ints]] = []  # records, and each path's place in the one before
        samples, step = [], 0
        for horizon in horizons.tolist():
            while step < horizon:
                records = chain.draw(min(_CHUNK_STEPS, horizon - step), paths, rng)
                origins = np.arange(paths)
                for done, record in enumerate(records):
                    if self.resample and (parents := _resample(log_weights, rng)) is not None:
                        errors, origins = errors[:, parents], origins[parents]
                        records[:done] = records[:done].take(parents, axis=2)
                    log_weights += _rescale(errors, chain.step(errors, record))
                history.append((records, origins))
                step += len(records)
                tick(len(records) * paths)
            losses = chain.total_loss(errors, self._past(history), rng)
            samples.append(log_weights + log10(losses / horizon) + chain.log10_unit)
        if self.resample:
            return np.array([[_log10_mean(logs) for logs in samples]])
        return np.transpose(samples)

    def _past(self, history: list[tuple[Floats, Ints]]) -> Iterator[Floats]:
        ancestors: Ints = np.arange(len(history[0][1]))
        for records, origins in reversed(history):
            yield records.take(ancestors, axis=2) if self.resample else records
            ancestors = origins[ancestors]


def _rescale(errors: Floats, sizes: Floats) -> Floats:
    """Scale the errors to h = 1 in place, and give log₁₀ of what h was."""
    vanished = sizes <= VANISHED
    if np.count_nonzero(vanished):
        errors /= np.sqrt(np.where(vanished, 1, sizes))
        return log10(np.where(vanished, 0, sizes))
    errors /= np.sqrt(sizes)
    return np.log10(sizes)


def _log10_mean(logs: Floats) -> float:
    largest = logs.max()
    return largest + np.log10(np.mean(10.0 ** (logs - largest))) if largest > -np.inf else largest


def _resample(log_weights: Floats, rng: np.random.Generator) -> Ints | None:
    """Once the effective size is under half, choose parents and level the weights in place."""
    largest, paths = log_weights.max(), len(log_weights)
    if largest == -np.inf:
        return None
    weights = np.exp((log_weights - largest) * np.log(10))
    if weights.sum() ** 2 >= paths / 2 * np.square(weights).sum():
        return None
    log_weights[:] = _log10_mean(log_weights)
    # Systematic resampling: evenly spaced marks with one random offset.
    edges = np.cumsum(weights)
    return np.searchsorted(edges / edges[-1], (np.arange(1, paths + 1) - rng.random()) / paths)
