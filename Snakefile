# Reproduces Figure 1 of Xu and Ma (2026), and runs your own sweeps. See config/config.yaml.

from pathlib import Path

# A job on a cluster reads this file again. It needs only its ticket, and never the config.
plan = None
if workflow.is_main_process:
    from spectral_forgetting.reproduction.around_a_run import plan_or_exit

    given = workflow.config_settings
    plan = plan_or_exit(
        Path(workflow.basedir), Path(workflow.rundir), given.configfiles, given.config
    )
    given.configfiles, given.config_args = [], []


include: "workflow/rules/cached.smk"


if plan:

    include: "workflow/rules/summaries.smk"
    include: "workflow/rules/figures.smk"
    include: "workflow/rules/report.smk"
    include: "workflow/rules/events.smk"

    rule all:
        default_target: True
        input:
            [FIGURES / f"{name}.{kind}" for name in plan.figures for kind in ("pdf", "png")],
            [RESULTS / f"{name}.csv" for name in plan.sweeps],
            [RESULTS / f"{name}.json" for name in plan.summaries],
            rules.claims.output,
