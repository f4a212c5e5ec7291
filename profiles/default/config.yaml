# Snakemake reads this by itself, which is what lets a bare `snakemake` work.
cores: all
rerun-incomplete: true
scheduler: greedy  # the default solver takes longer than many of the jobs
quiet: [host, reason]  # with each rule's message, this leaves a line for each job
