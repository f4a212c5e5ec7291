"""Copies of the project in which tests run the real workflow, and edit config and code."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
SMALL = yaml.safe_load((ROOT / "config" / "quick.yaml").read_bytes()) | {"output": "."}
REFERENCE = ROOT / "results" / "reference"
FORGETTING = ["-c", "from spectral_forgetting.cli import main; main()"]
SPIKE, RICHNESS = "results/spike.json", "results/richness.json"


class Checkout:
    def __init__(self, path):
        self.path = path

    @classmethod
    def fresh(cls, path):
        """As from a clone, but with a small config whatever the user has made of config.yaml."""
        for folder in ("src", "workflow", "scripts", "profiles", "config", "examples"):
            left_out = shutil.ignore_patterns(".snakemake", "results", "figures", "logs")
            shutil.copytree(ROOT / folder, path / folder, ignore=left_out)
        shutil.copy(ROOT / "Snakefile", path)
        checkout = cls(path)
        checkout.configure()
        return checkout

    def copy_to(self, path):
        return Checkout(shutil.copytree(self.path, path))

    def configure(self, **changes):
        config = dict(SMALL)
        for key, value in changes.items():
            config[key] = config[key] | value if isinstance(value, dict) else value
        (self.path / "config" / "config.yaml").write_text(yaml.safe_dump(config))

    def edit(self, name, old, new):
        text = (self.path / name).read_text(encoding="utf-8")
        assert old in text
        (self.path / name).write_text(text.replace(old, new), encoding="utf-8")

    def append(self, name, text):
        with (self.path / name).open("a") as file:
            file.write(text)

    def start(self, *arguments, folder="."):
        """Python with the copy's own package, in a process group of its own."""
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=self.path / folder,
            env=os.environ | {"PYTHONPATH": str(self.path / "src"), "PYTHONDONTWRITEBYTECODE": ""},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def python(self, *arguments, fails=False, folder="."):
        process = self.start(*arguments, folder=folder)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def snakemake(self, *arguments, **options):
        """Run the workflow, and count the jobs of each rule that ran."""
        output = self.python("-m", "snakemake", *arguments, **options)
        jobs = Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", output))
        del jobs["all"]
        return dict(jobs)

    def refused(self, *arguments):
        return self.python("-m", "snakemake", *arguments, fails=True)

    def read(self, name):
        return (self.path / name).read_bytes()

    def json(self, name):
        def strict(constant):
            raise ValueError(f"{constant} is not JSON")

        return json.loads(self.read(name), parse_constant=strict)
