"""One point of the sweep: the simulated curve, and Appendix E's estimates from drawn tasks."""

from family import windows

from spectral_forgetting import simulate
from spectral_forgetting.reproduction import cache

job, output = cache.job_arguments()
law = windows(job["dimension"], job["rows"], job["width"])
estimate = simulate(law, job["horizons"], job["trajectories"], job["seed"])
drawn = law.sample(job["tasks"], seed=job["seed"])
cache.save(
    output,
    width=job["width"],
    horizons=estimate.horizons,
    log10_empirical=estimate.log10,
    relative_standard_error=estimate.relative_standard_error,
    log10_of_drawn_tasks=drawn.forgetting(job["horizons"]).log10,
    rho_sampled=drawn.rate(),
)
