# What the rules for cached jobs share. A job is found by the hash in its file's name.

import json
import math

from spectral_forgetting.reproduction.cache import CACHE, SIMULATION_SOURCES, sources

JOBS = {job.key: job for jobs in plan.jobs.values() for job in jobs}


def command(wildcards, output):
    # Taking `output` keeps Snakemake from rerunning a job when only these paths have moved.
    job = JOBS[wildcards.key]
    return [sys.executable, str(job.script), json.dumps(job.settings), output[0]]


def megabytes(wildcards):
    return math.ceil(JOBS[wildcards.key].megabytes)


def minutes(wildcards):
    """Four times the estimate, and ten minutes more, for slower and busier machines."""
    return 10 + math.ceil(4 * JOBS[wildcards.key].seconds / 60)
