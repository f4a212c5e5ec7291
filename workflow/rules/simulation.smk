rule simulate_spike:
    """Some paths of one α in the shared-null-spike sweep."""
    output:
        CACHE / "simulate_spike/{key}.npz",
    log:
        "logs/simulate_spike/{key}.log",
    resources:
        mem_mb=megabytes,
        runtime=minutes,
    params:
        command=command,
    shell:
        "{params.command:q} > {log:q} 2>&1"


# Some paths of one L in the angle-richness sweep.
use rule simulate_spike as simulate_richness with:
    output:
        CACHE / "simulate_richness/{key}.npz",
    log:
        "logs/simulate_richness/{key}.log",


# Some groups of the resampled estimator, for one point of either sweep.
use rule simulate_spike as simulate_resampled with:
    output:
        CACHE / "simulate_resampled/{key}.npz",
    log:
        "logs/simulate_resampled/{key}.log",


# The paper's estimate of ρ from sampled projectors, for a few values of L.
use rule simulate_spike as sampled_rate with:
    output:
        CACHE / "sampled_rate/{key}.npz",
    log:
        "logs/sampled_rate/{key}.log",
