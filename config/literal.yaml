# The whole figure from Algorithm 1 with full matrices: snakemake --configfile config/literal.yaml
simulator: literal
output: literal
points_per_job: 1
paths_per_job: 200
