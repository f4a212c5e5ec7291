"""Appendix D's estimate of ρ from a few sampled projectors, for some points of a sweep."""

from spectral_forgetting.reproduction import cache
from spectral_forgetting.reproduction.families import build_law

job, output = cache.job_arguments()
rates = [
    build_law(point["law"]).sample(job["projectors"], seed=point["seed"]).rate()
    for point in job["points"]
]
cache.save(output, rho=rates)
