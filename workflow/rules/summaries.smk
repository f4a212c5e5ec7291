from spectral_forgetting.reproduction.freshness import marker

RESULTS, FIGURES, LOGS = plan.results, plan.figures_folder, plan.logs


def ticket(job):
    # Taking `output` keeps Snakemake from judging by the parameter; the marker does that.
    return lambda wildcards, output: job.ticket


def summary_inputs(name):
    return [marker(plan, name), *plan.summaries[name].settings["cached"]]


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
        ticket=lambda wildcards, output: plan.summaries[wildcards.sweep].ticket,
    shell:
        RUN


if "accuracy" in plan.summaries:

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
            ticket=ticket(plan.summaries["accuracy"]),
        shell:
            RUN


rule claims:
    """A computed verdict on each of the paper's statements."""
    input:
        marker(plan, "claims"),
        list(plan.claims.inputs.values()),
    output:
        RESULTS / "claims.json",
        RESULTS / "claims.md",
        report(
            RESULTS / "claims.html",
            caption="../report/claims.rst",
            category="Claims",
            labels={"table": "verdicts"},
        ),
    log:
        LOGS / "claims.log",
    localrule: True
    params:
        ticket=ticket(plan.claims),
    shell:
        RUN
