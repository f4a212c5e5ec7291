"""Appendix D's estimate of ρ from a few sampled projectors."""

from spectral_forgetting.reproduction import cache
from spectral_forgetting.reproduction.families import build_law

job, output = cache.job_arguments()
cache.save(output, rho=build_law(job["law"]).sample(job["projectors"], seed=job["seed"]).rate())
