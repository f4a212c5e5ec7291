"""Reading a table, and `forgetting analyze` with default options from start to finish."""

import json
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import DIGITS, FORGETTING, Row, isolated, seconds

from spectral_forgetting import load_tasks


def _analyze(*arguments):
    start = time.perf_counter()
    command = [FORGETTING, "analyze", "--json", *arguments]
    return json.loads(subprocess.check_output(command)), time.perf_counter() - start


def _reading(file):
    rows = np.random.default_rng(0).standard_normal((50_000, 512))
    np.savetxt(file, rows, "%.10g", ",", header=",".join(f"x{n}" for n in range(512)), comments="")
    ours = seconds(load_tasks, file, block_size=5000)
    return ours / seconds(np.loadtxt, file, delimiter=",", skiprows=1)


def _save(file, rows, columns, outputs):
    rng = np.random.default_rng(0)
    labels = {"y": rng.standard_normal((rows, outputs))} if outputs else {}
    np.savez(file, X=rng.standard_normal((rows, columns)), **labels)


def _report(name, *arguments, most_seconds=None):
    (result, took), megabytes = isolated(_analyze, *arguments)
    reach = min(result["reach"].get("forgetting", np.inf), result["horizons"][-1])
    yield Row(f"{name}: F {result['method']} to k = {reach:,}", took, "s", at_most=most_seconds)
    yield Row(f"{name}: memory", megabytes, "MB", at_most=1000)


def rows():
    yield from _report("the digits example", DIGITS / "digits.csv")
    with TemporaryDirectory() as folder:
        ratio, _ = isolated(_reading, Path(folder, "table.csv"))
        yield Row("reading 50,000 × 512 from CSV ÷ np.loadtxt", ratio, "×", at_most=4)
        file = Path(folder, "tasks.npz")
        isolated(_save, file, 200_000, 64, 0)
        yield from _report("200,000 rows × 64", file, most_seconds=90)
        isolated(_save, file, 20_000, 512, 10)
        name, tall = "ten tasks of 2,000 × 512, ten outputs", [file, "--block-size=2000"]
        yield from _report(name, *tall, most_seconds=90)
        yield from _report(f"{name}, ridge", *tall, "--ridge=1", most_seconds=90)
        isolated(_save, file, 900, 900, 0)
        cyclic = "--block-size=30", "--order=cyclic", "--horizons=30,3000,1e6"
        yield from _report("900 × 900 with no y, cyclic", file, *cyclic)
