"""Paths come in blocks, each with its own random stream, so any split into jobs agrees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spectral_forgetting.curve import Floats, Ints, Progress
from spectral_forgetting.tally import Tally

# Changing a size changes every sampled number. A resampled block is one group.
BLOCK_PATHS = {"literal": 8, "reduced": 200, "resampled": 500}
_MIN_GROUPS = 8
# A simulation can be split at the multiples of these without changing its blocks.
PART_PATHS = BLOCK_PATHS | {"resampled": _MIN_GROUPS * BLOCK_PATHS["resampled"]}
# Less than this share of a squared length is round-off.
VANISHED = 1e-26
# A shadow's length is kept between this and 1. Subnormal numbers would be several times as slow.
FAINTEST_SHADOW = 1e-40


@dataclass(frozen=True, eq=False)
class Samples:
    """What a simulator measures, and its round-off, as paths × quantities × horizons."""

    log10: Floats
    log10_noise: Floats


# Called with the number of path-steps just finished.
Tick = Callable[[int], None]
# Takes horizons, a number of paths and a stream.
Simulator = Callable[[Ints, int, np.random.Generator, Tick], Samples]


def blocks_of(method: str, paths: range) -> dict[int, int]:
    """Give the size of each block of these paths, by the block's number."""
    size = BLOCK_PATHS[method]
    if method == "resampled":  # error bars need several groups, however few the paths
        size = max(1, min(size, paths.stop // _MIN_GROUPS))
    return {first // size: min(size, paths.stop - first) for first in paths[::size]}


def block_stream(seed: Sequence[int], block: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(block,)))


def run_blocks(
    simulator: Simulator,
    method: str,
    horizons: Ints,
    seed: Sequence[int],
    paths: range,
    progress: Progress,
) -> list[Tally]:
    """Simulate the blocks of these paths, and tally each quantity that the simulator measures."""
    done, total = 0, len(paths) * int(horizons[-1])

    def tick(steps: int) -> None:
        nonlocal done
        done += steps
        progress(done, total)

    tallies = []
    for block, size in blocks_of(method, paths).items():
        samples = simulator(horizons, size, block_stream(seed, block), tick)
        each = zip(samples.log10.swapaxes(0, 1), samples.log10_noise.swapaxes(0, 1), strict=True)
        tallies.append(
            [Tally.of_samples(horizons, method, *pair, may_be_zero=False) for pair in each]
        )
    return [Tally.joined(blocks) for blocks in zip(*tallies, strict=True)]


def shadow(size: int) -> Floats:
    """A generic vector of the size of the first error's round-off.

    Learning moves it beside the error. Where the true error dies faster than the slowest mode,
    round-off in that mode takes over, and the shadow shows when.
    """
    vector = np.random.default_rng(0).standard_normal(size)
    return 1e-14 * vector / np.linalg.norm(vector)
