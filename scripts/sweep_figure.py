"""Draw one of the config's own sweeps."""

from pathlib import Path
from typing import Any

from spectral_forgetting.plotting import figures, style
from spectral_forgetting.summaries.summary import SweepSummary
from spectral_forgetting.sweeps.jobs.job import running

snakemake: Any

with running(snakemake) as outputs:
    job, summary = snakemake.params.job, SweepSummary.read(Path(snakemake.input.summary))
    style.save(lambda: figures.draw_sweep(summary, job.settings["layout"]), outputs, job.key)
