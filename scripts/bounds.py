"""Theorem 4.2's bound and the O(1/k) baseline, for every law of a sweep."""

import numpy as np

from spectral_forgetting.reproduction import cache
from spectral_forgetting.reproduction.families import build_law
from spectral_forgetting.theory.bounds import coarse_baseline

job, output = cache.job_arguments()
laws, horizons = [build_law(settings) for settings in job["laws"]], np.array(job["horizons"])
cache.save(
    output,
    log10_upper_bound=[law.upper_bound(horizons).log10 for law in laws],
    log10_baseline=[coarse_baseline(horizons, law.dimension - law.rank).log10 for law in laws],
)
