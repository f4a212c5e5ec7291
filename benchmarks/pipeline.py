"""The default run and the gallery from nothing, beside the last release; and planning a grid."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import ROOT, Row, python, release

REPRODUCE = ["-c", "from spectral_forgetting.cli import main; main()", "reproduce", "."]
GALLERY = ["two_tasks", "teachers", "replay", "penalty", "one_pass", "remedies"]
GRID = {
    "law": "examples/neighbours/laws.py:random_labels",
    "with": {"tasks": 5, "seed": 0},
    "vary": {"dimension": list(range(2, 102)), "rows": list(range(1, 11))},
    "quantities": ["mean_loss"],
}


def cpu_seconds(checkout, config, *arguments):
    with TemporaryDirectory() as folder:
        shutil.copytree(release() / "examples", Path(folder, "examples"))
        Path(folder, "config.yaml").write_text(config)
        return python(checkout, *REPRODUCE, *arguments, folder=folder)[1]


def rows():
    """Both run the release's gallery, so that they do the same work."""
    gallery = (release() / "examples/neighbours/sweeps.yaml").read_text()
    for name, config, targets in ("the default run", "", []), ("the gallery", gallery, GALLERY):
        now, then = (cpu_seconds(checkout, config, *targets) for checkout in (ROOT, release()))
        yield Row(f"{name}: CPU time", now, "s")
        yield Row(f"{name} ÷ the release's", now / then, "×", at_most=1.3)
    planning = cpu_seconds(ROOT, json.dumps({"sweeps": {"grid": GRID}}), "--dry-run")
    yield Row("planning a grid of 1,000 points", planning, "s")
