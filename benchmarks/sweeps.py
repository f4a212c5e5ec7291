"""A sweep of many small laws beside a plain script."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Row, isolated, seconds

from spectral_forgetting.sweeps.launch import snakemake_command

DIMENSIONS = [4, 8, 12, 16, 20, 30, 40, 60]
LAW = """
import numpy as np

def draw(dimension, seed):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((6, 10, dimension)), rng.standard_normal((6, 10))

def law(dimension, seed):
    from spectral_forgetting import FiniteLaw
    tasks, labels = draw(dimension, seed)
    return FiniteLaw(tasks, labels=labels)
"""
SCRIPT = f"""{LAW}
for dimension in {DIMENSIONS}:
    losses = []
    for seed in range(200):
        (tasks, labels), w = draw(dimension, seed), np.zeros(dimension)
        for x, y in zip(tasks, labels):
            w += np.linalg.lstsq(x, y - x @ w)[0]
        losses.append(np.mean([np.mean((x @ w - y) ** 2) for x, y in zip(tasks, labels)]))
    print(np.mean(losses), np.std(losses))
"""
QUIETLY = {"check": True, "capture_output": True}


def _sweep(repeats):
    """Seconds on one core until the summary is there, less those of a run with nothing to do."""
    sweep = {"law": "law.py:law", "with": {"order": "cyclic"}, "vary": {"dimension": DIMENSIONS}}
    sweep |= {"repeats": repeats, "horizons": [6]}
    with TemporaryDirectory() as folder:
        Path(folder, "law.py").write_text(LAW)
        Path(folder, "config.yaml").write_text(json.dumps({"sweeps": {"own": sweep}}))
        command = snakemake_command(Path(folder), ["--cores=1", "results/own.json"])
        cold = seconds(subprocess.run, command, **QUIETLY)
        return cold - seconds(subprocess.run, command, repeats=2, **QUIETLY)


def rows():
    script = seconds(subprocess.run, [sys.executable, "-c", SCRIPT], repeats=3, **QUIETLY)
    (few, _), (many, megabytes) = isolated(_sweep, 200), isolated(_sweep, 2000)
    yield Row("8 points × 200 repeats of six small tasks ÷ a script", few / script, "×", at_most=10)
    yield Row("10 × repeats: time", many / few, "×", at_most=13)
    yield Row("10 × repeats: largest process", megabytes, "MB", at_most=1000)
