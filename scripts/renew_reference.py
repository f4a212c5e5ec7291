"""Bring the results up to date with config/config.yaml, and store them as the reference."""

import shutil
import subprocess
import sys
from pathlib import Path

from spectral_forgetting.files import replacing
from spectral_forgetting.reproduction.config_files import load_config
from spectral_forgetting.reproduction.launch import WORKFLOW, snakemake_command

if subprocess.run(snakemake_command(WORKFLOW, [])).returncode:
    sys.exit("The workflow failed, so the reference is unchanged.")

config = load_config([WORKFLOW / "config" / "config.yaml"], {})
accuracy = ["results/accuracy.json", "figures/estimator_accuracy.png"]
kept = ["results/spike.json", "results/richness.json", "results/claims.json", "results/claims.md"]
for name in [*kept, "figures/figure1.png", *accuracy]:
    stored = WORKFLOW / Path(name).parent / "reference" / Path(name).name
    if name in accuracy and not config.resampled.trajectories:
        stored.unlink(missing_ok=True)
        continue
    with replacing(stored) as draft:
        shutil.copyfile(WORKFLOW / config.output / name, draft)
    print("Renewed", stored.relative_to(WORKFLOW))
