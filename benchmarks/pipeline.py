"""The default run on all cores, from nothing and with nothing to do."""

import statistics
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Row, isolated, seconds

from spectral_forgetting.reproduction.launch import snakemake_command


def _cold_and_idle(config):
    with TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(config)
        command = snakemake_command(Path(folder), [])
        cold, *idle = (
            seconds(subprocess.run, command, check=True, capture_output=True) for _ in range(4)
        )
    return cold, statistics.median(idle)


def rows():
    (cold, idle), megabytes = isolated(_cold_and_idle, "")
    yield Row("cold default run", cold, "s")
    yield Row("cold ÷ idle", cold / idle, "×", at_most=25)
    yield Row("largest process", megabytes, "MB", at_most=500)
    (cold, idle), _ = isolated(_cold_and_idle, "resampled: {trajectories: 0}")
    yield Row("cold ÷ idle, without the fourth figure", cold / idle, "×", at_most=20)
