from spectral_forgetting.reproduction.summarise import mark_if_outdated

if workflow.is_main_process:
    for name in plan.jobs:
        mark_if_outdated(RESULTS / f"{name}.json", RESULTS / f".{name}.key", plan.fingerprint(name))


def summary_inputs(name):
    return [RESULTS / f".{name}.key", *(job.path for job in plan.jobs[name])]


rule summary:
    """One sweep's numbers, as JSON and as a tidy table."""
    input:
        lambda wildcards: summary_inputs(wildcards.sweep),
    output:
        RESULTS / "{sweep}.json",
        RESULTS / "{sweep}.csv",
    log:
        LOGS / "summary_{sweep}.log",
    wildcard_constraints:
        sweep="|".join(plan.sweeps),
    localrule: True
    params:
        settings=lambda wildcards: json.dumps(plan.settings(wildcards.sweep)),
    shell:
        "{sys.executable:q} {SCRIPTS:q}/summarise.py {params.settings:q} {wildcards.sweep} "
        "{output:q} > {log:q} 2>&1"


if "accuracy" in plan.jobs:

    rule accuracy:
        """The plain and the resampled estimates beside the exact curve."""
        input:
            summary_inputs("accuracy"),
        output:
            RESULTS / "accuracy.json",
        log:
            LOGS / "accuracy.log",
        localrule: True
        params:
            settings=lambda _: json.dumps(plan.settings("accuracy")),
        shell:
            "{sys.executable:q} {SCRIPTS:q}/summarise.py {params.settings:q} accuracy "
            "{output:q} > {log:q} 2>&1"
