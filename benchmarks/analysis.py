"""`forgetting analyze`, from start to finish."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import Row, isolated

DIGITS = Path(__file__).parents[1] / "examples" / "digits" / "digits.csv"


def _analyze(*arguments):
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("forgetting"), "analyze", "--json", *arguments]
    return json.loads(subprocess.check_output(command)), time.perf_counter() - start


def rows(matrices):
    yield Row("the digits example", _analyze(DIGITS)[1], "s")
    with TemporaryDirectory() as folder:
        file = Path(folder, "tasks.npy")
        np.save(file, np.random.default_rng(0).standard_normal((500, 512)))
        (result, took), megabytes = isolated(_analyze, file, "--block-size=50", "--horizons=256")
    if result["method"] != "exact":
        sys.exit("Ten tasks of 50 × 512 were resampled, and should have been exact.")
    yield Row("ten tasks of 50 × 512, exact to k = 256: time", took, "s")
    yield Row("ten tasks of 50 × 512, exact to k = 256: memory", megabytes, "MB", at_most=500)

    for file in sorted(matrices.glob("*.mtx")) if matrices else []:
        result, took = _analyze(file, "--sampling=norm")
        found = f"gap {result['visible_gap']:.9e}, {result['method']}"
        yield Row(f"{file.name}: {found} to k = {result['horizons'][-1]:,}", took, "s")
