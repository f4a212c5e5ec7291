"""The formula of sweeps.yaml."""

from pathlib import Path

from spectral_forgetting import load_tasks


def floor(ridge):
    return load_tasks(Path(__file__).with_name("all_digits.csv"), ridge=ridge).floor()
