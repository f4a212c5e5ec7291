"""The whole of `forgetting train` with ridge, beside a script that solves the normal equations."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import FORGETTING, Row, isolated, seconds

SCRIPT = """
import itertools, sys
import numpy as np
data = np.load(sys.argv[1])
X, classes, task = data["X"], data["y"], data["task"]
Y = np.eye(classes.max() + 1)[classes]
tasks = [(X[task == j], Y[task == j]) for j in range(task.max() + 1)]
for order in itertools.islice(itertools.permutations(tasks), int(sys.argv[2])):
    w = np.zeros((X.shape[1], Y.shape[1]))
    for x, y in order:
        w += np.linalg.solve(x.T @ x / len(x) + np.eye(len(w)), x.T @ (y - x @ w) / len(x))
        if sys.argv[2] == "1":
            print([np.mean((x @ w).argmax(axis=1) == y.argmax(axis=1)) for x, y in tasks])
    print(np.mean((X @ w).argmax(axis=1) == classes))
"""
# Rows, features, classes and tasks.
SMALL, LARGE = (4000, 512, 10, 5), (20_000, 1024, 50, 10)


def _save(file, rows, features, classes, tasks):
    rng, y = np.random.default_rng(0), np.arange(rows) * classes // rows
    x = rng.standard_normal((classes, features))[y] + rng.normal(0, 3, (rows, features))
    np.savez(file, X=np.maximum(x, 0), y=y, task=y * tasks // classes)


def _time(*command):
    return seconds(subprocess.run, command, check=True, capture_output=True, repeats=3)


def _beside_the_script(sizes, orders, *flags):
    """The ratio of the two times, and the command's megabytes."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "tasks.npz")
        isolated(_save, file, *sizes)
        ours, megabytes = isolated(_time, FORGETTING, "train", file, "--classes", *flags)
        return ours / _time(sys.executable, "-c", SCRIPT, file, str(orders)), megabytes


def rows():
    small, large = "five tasks of 800 × 512", "50 classes of 20,000 × 1,024"
    for name, sizes in (small, SMALL), (large, LARGE):
        ratio, megabytes = _beside_the_script(sizes, 1, "--ridge=1")
        yield Row(f"{name}: one pass ÷ a script", ratio, "×", at_most=3)
        yield Row(f"{name}: memory", megabytes, "MB", at_most=700)
    ratio, _ = _beside_the_script(SMALL, 120, "--ridge=1", "--order=shuffled")
    yield Row(f"{small}: all 120 orders ÷ a script", ratio, "×", at_most=2)
