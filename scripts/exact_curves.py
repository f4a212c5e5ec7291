"""Analytic ρ and the exact curve, for every law of a sweep."""

from spectral_forgetting.reproduction import cache
from spectral_forgetting.reproduction.families import build_law

job, output = cache.job_arguments()
laws = [build_law(settings) for settings in job["laws"]]
cache.save(
    output,
    rho=[law.rate() for law in laws],
    log10_forgetting=[law.forgetting(job["horizons"]).log10 for law in laws],
)
