# Reproduces Figure 1 of Xu and Ma (2026). The settings are in config/config.yaml.

import sys
from pathlib import Path

from spectral_forgetting.reproduction.config_files import load_config
from spectral_forgetting.reproduction.plan import Plan

HOME = Path(workflow.basedir)
SCRIPTS = HOME / "scripts"

# A run in another folder, as `forgetting reproduce` starts it, has its own config.yaml.
base = Path("config.yaml")
if Path.cwd().samefile(HOME) or not base.exists():
    base = HOME / "config" / "config.yaml"
try:
    given = workflow.config_settings
    settings = load_config([base, *given.configfiles], given.config)
    plan = Plan(settings, SCRIPTS)
except (OSError, ValueError) as error:
    sys.exit(f"Config error: {error}")

RESULTS, FIGURES, LOGS = (Path(settings.output, part) for part in ("results", "figures", "logs"))


include: "workflow/rules/common.smk"
include: "workflow/rules/simulation.smk"
include: "workflow/rules/theory.smk"
include: "workflow/rules/summaries.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        [FIGURES / f"{name}.{kind}" for name in FIGURE_INPUTS for kind in ("pdf", "png")],
        [RESULTS / f"{name}.{kind}" for name in plan.sweeps for kind in ("json", "csv")],
        [RESULTS / f"{name}.json" for name in plan.jobs],
        rules.claims.output,
