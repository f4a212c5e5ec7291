# snakemake --profile profiles/slurm
# Needs the `slurm` extra, and this folder and its Python on a file system that the nodes share.
executor: slurm
jobs: 100
latency-wait: 60
# Works without job accounting, where the default command would never notice a failed job.
slurm-status-command: squeue
# Each rule declares its memory and run time. Add what your site needs:
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
