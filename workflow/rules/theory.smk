localrules:
    exact_curves,
    bounds,


rule exact_curves:
    """Analytic ρ and the exact curve, for a whole sweep."""
    output:
        CACHE / "exact_curves/{key}.npz",
    log:
        "logs/exact_curves/{key}.log",
    params:
        command=command,
    shell:
        "{params.command:q} > {log:q} 2>&1"


# Theorem 4.2's bound and the O(1/k) baseline, for a whole sweep.
use rule exact_curves as bounds with:
    output:
        CACHE / "bounds/{key}.npz",
    log:
        "logs/bounds/{key}.log",
