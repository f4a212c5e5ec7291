"""Simulate some blocks of paths for one point of a sweep."""

import numpy as np

from spectral_forgetting.curve import no_progress
from spectral_forgetting.laws.simulate import choose_simulator
from spectral_forgetting.reproduction import cache
from spectral_forgetting.reproduction.families import build_law
from spectral_forgetting.simulation.blocks import run_blocks

job, output = cache.job_arguments()
_, simulator = choose_simulator(build_law(job["law"]), job["method"], job["seed"])
samples = run_blocks(
    simulator, np.array(job["horizons"]), job["seed"], job["sizes"], job["first_block"], no_progress
)
cache.save(output, **vars(samples))
