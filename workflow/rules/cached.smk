# The jobs whose results are cached. Each is found by the hash in its file's name.

import math
import sys

from spectral_forgetting.reproduction.job import CACHE, Job, ticket_of
from spectral_forgetting.reproduction.names import LOCAL_RULES, SUBMITTED_RULES

# On a cluster, two processes of Snakemake stand beside each job.
SNAKEMAKE_MEGABYTES = 300
# glibc would hand each freed array back to the system, which costs a fifth of a job's time.
RUN = (
    "MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=67108864 "
    "{sys.executable:q} -P -m spectral_forgetting.reproduction.runner "
    "{params.ticket} {output:q} > {log:q} 2>&1"
)


def job_of(wildcards):
    return plan.cached[wildcards.key] if plan else Job.read(ticket_of(wildcards.key))


def megabytes(wildcards):
    return SNAKEMAKE_MEGABYTES + math.ceil(job_of(wildcards).megabytes)


def minutes(wildcards):
    """Four times the estimate, and ten minutes more, for slower and busier machines."""
    return 10 + math.ceil(4 * job_of(wildcards).seconds / 60)


for cached_rule in LOCAL_RULES + SUBMITTED_RULES:

    rule:
        name:
            cached_rule
        output:
            CACHE / cached_rule / "{key}.npz",
        log:
            f"logs/{cached_rule}/{{key}}.log",
        resources:
            mem_mb=megabytes,
            runtime=minutes,
        params:
            ticket=lambda wildcards: ticket_of(wildcards.key),
        shell:
            RUN


workflow.localrules(*LOCAL_RULES)
