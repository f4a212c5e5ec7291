"""Some blocks of paths for a point."""

from functools import partial
from typing import Any

import numpy as np

from spectral_forgetting.curve import no_progress
from spectral_forgetting.laws.simulate import choose_simulator
from spectral_forgetting.reproduction.cache import Arrays, save_runs
from spectral_forgetting.reproduction.families import pose
from spectral_forgetting.simulation.blocks import run_blocks


def compute(part: dict[str, Any]) -> Arrays:
    posed, seed = pose(part["law"], part["arguments"]), part["seed"]
    _, simulator = choose_simulator(posed.law, part["method"], seed, posed.order)
    horizons, first = np.array(part["horizons"]), part["first_block"]
    return vars(run_blocks(simulator, horizons, seed, part["sizes"], first, no_progress))


run = partial(save_runs, compute)
