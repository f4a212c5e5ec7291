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
        return [seconds(subprocess.run, command, check=True, capture_output=True) for _ in range(2)]


def _medians(config):
    """Over three rounds, since an idle run is short enough to catch a quiet moment."""
    return [*map(statistics.median, zip(*(_cold_and_idle(config) for _ in range(3)), strict=True))]


def rows():
    (cold, idle), megabytes = isolated(_medians, "")
    yield Row("cold default run", cold, "s")
    yield Row("cold ÷ idle", cold / idle, "×", at_most=25)
    yield Row("largest process", megabytes, "MB", at_most=500)
    (cold, idle), _ = isolated(_medians, "resampled: {trajectories: 0}")
    yield Row("cold ÷ idle, without the fourth figure", cold / idle, "×", at_most=20)
