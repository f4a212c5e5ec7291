"""Paths come in blocks, each with its own random stream, so any split into jobs agrees."""

from collections.abc import Callable, Sequence

import numpy as np

from spectral_forgetting.curve import Estimate, Floats, Ints, Progress, log10

# Called with the number of path-steps just finished.
Tick = Callable[[int], None]
# Takes horizons, a number of paths and a stream; gives log₁₀ of samples, one row each.
Simulator = Callable[[Ints, int, np.random.Generator, Tick], Floats]

# Changing a size changes every sampled number. A resampled block is one group.
BLOCK_PATHS = {"literal": 8, "reduced": 200, "resampled": 500}
_MIN_GROUPS = 8
# A step that leaves less than this share of ‖e‖² has left only round-off.
VANISHED = 1e-26


def block_sizes(method: str, trajectories: int) -> list[int]:
    size = BLOCK_PATHS[method]
    if method == "resampled":  # error bars need several groups, however few the paths
        size = max(1, min(size, trajectories // _MIN_GROUPS))
    full, rest = divmod(trajectories, size)
    return [size] * full + [rest] * (rest > 0)


def run_blocks(
    simulator: Simulator,
    horizons: Ints,
    seed: Sequence[int],
    sizes: Sequence[int],
    first_block: int,
    progress: Progress,
) -> Floats:
    """The samples of consecutive blocks, the first of which has the number `first_block`."""
    done, total = 0, sum(sizes) * int(horizons[-1])

    def tick(steps: int) -> None:
        nonlocal done
        done += steps
        progress(done, total)

    samples = []
    for block, paths in enumerate(sizes, first_block):
        stream = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(block,)))
        samples.append(simulator(horizons, paths, stream, tick))
    return np.vstack(samples)


def combine(method: str, horizons: Ints, trajectories: int, samples: Floats) -> Estimate:
    """The mean of all the blocks' samples. Groups count in proportion to their paths.

    A NaN sample is one that round-off hid. It counts as 0, and decides only if no other is seen.
    """
    count = len(samples)
    paths = block_sizes(method, trajectories) if method == "resampled" else np.ones(count)
    shares = np.divide(paths, trajectories)[:, None]

    hidden = np.isnan(samples)
    logs = np.where(hidden, -np.inf, samples)
    largest = logs.max(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        values = 10.0 ** (logs - largest)
        mean = np.sum(shares * values, axis=0)
        variance = np.sum(shares * (values - mean) ** 2, axis=0) / (count - 1)
        effective = mean**2 / np.sum((shares * values) ** 2, axis=0)
        spread = np.sqrt(variance) / mean
    nothing = np.where(hidden.any(axis=0), np.nan, -np.inf)
    return Estimate(
        horizons=horizons,
        log10=np.where(np.isfinite(largest), largest + log10(mean), nothing),
        method=method,
        relative_standard_error=spread,
        effective_sample_size=effective,
        samples=count,
    )
