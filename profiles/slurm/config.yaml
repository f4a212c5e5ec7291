# snakemake --profile profiles/slurm
# Needs the `slurm` extra, and this folder and its Python on a file system that the nodes share.
executor: slurm
jobs: 100
latency-wait: 60
retries: 2  # each asks for more memory
# Works without job accounting, where the default command would never notice a failed job.
slurm-status-command: squeue
default-resources:
  runtime: 240  # minutes; paths_per_job and points_per_job shorten the jobs
  # Add what your site needs:
  # slurm_account: my-account
  # slurm_partition: my-partition
