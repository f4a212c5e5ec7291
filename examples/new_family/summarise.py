"""Gather the cached points: summarise.py SUMMARY POINT..."""

import sys
from pathlib import Path

from pydantic_core import to_json

from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction import cache

summary, *parts = map(Path, sys.argv[1:])
methods = {
    "log10_empirical": "sampled: plain mean of literal paths",
    "log10_of_drawn_tasks": "sampled: the exact curve of a finite draw of tasks",
    "rho_sampled": "sampled: the rate of those tasks, biased upward",
}
points = [{name: value.tolist() for name, value in part.items()} for part in cache.load(parts)]
text = to_json({"methods": methods, "points": points}, indent=1, inf_nan_mode="null")
write_text(summary, text.decode())
