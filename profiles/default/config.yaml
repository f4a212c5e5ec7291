# Snakemake reads this by itself, which is what lets a bare `snakemake` work.
cores: all
rerun-incomplete: true
scheduler: greedy  # the default solver takes longer than many of the jobs
quiet: [rules, host, reason]  # the workflow says itself what failed, and where the figures are
