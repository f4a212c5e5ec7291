# Snakemake reads this by itself, which is what lets a bare `snakemake` work.
cores: all
rerun-incomplete: true
show-failed-logs: true
