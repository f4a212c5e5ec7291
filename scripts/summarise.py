"""Gather cached results: summarise.py CONFIG_JSON NAME SUMMARY [TABLE]."""

import sys
from pathlib import Path

from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction.config import Config
from spectral_forgetting.reproduction.plan import Plan
from spectral_forgetting.reproduction.summarise import accuracy_summary, sweep_summary
from spectral_forgetting.reproduction.summary import to_csv

config, name, *outputs = sys.argv[1:]
plan = Plan(Config.model_validate_json(config), Path(__file__).parent)
if name == "accuracy":
    write_text(Path(outputs[0]), accuracy_summary(plan).to_json())
else:
    summary = sweep_summary(plan, name)
    write_text(Path(outputs[1]), to_csv(summary))
    write_text(Path(outputs[0]), summary.to_json())
print("Wrote", *outputs)
