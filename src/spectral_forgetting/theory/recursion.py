"""Theorem 3.1 for a finite law, one step at a time: any span, at a cost that grows with k.

Every step divides by the rate, so the matrices keep their size however far the curve falls.
"""

import numpy as np

from spectral_forgetting.curve import Floats, Progress, log10
from spectral_forgetting.theory.geometry import Geometry
from spectral_forgetting.theory.operator import apply


def log10_forgetting(
    geometry: Geometry, start: Floats, rate: float, last: int, progress: Progress
) -> Floats:
    """log₁₀ F(k) for k = 1 … last, from the error's second moment `start`."""
    members = [member for member in geometry.members() if 0 < len(member[1]) < geometry.size]
    moment = start
    # For each task: the error's second moment now, summed over the steps where it came up.
    since = np.zeros((len(members), *start.shape))
    totals = np.zeros(last)
    for step in range(1, last):
        for slot, (task, basis, rows) in enumerate(members):
            kept = moment - basis.T @ (basis @ moment)
            kept -= kept @ basis.T @ basis
            since[slot] = apply(geometry, since[slot] + (kept + kept.T) / 2) / rate
            totals[step] += geometry.probabilities[task] * np.vdot(rows @ since[slot], rows)
        moment = apply(geometry, moment) / rate
        progress(step, last - 1)
    steps = np.arange(last)
    return log10(totals / (steps + 1)) + steps * np.log10(rate)


def log10_squared_error(
    geometry: Geometry, start: Floats, rate: float, last: int, progress: Progress
) -> Floats:
    """log₁₀ tr Sᵏ(start) for k = 1 … last."""
    moment, traces = start, np.zeros(last)
    for step in range(last):
        moment = apply(geometry, moment) / rate
        traces[step] = np.trace(moment)
        progress(step + 1, last)
    return log10(traces) + np.arange(1, last + 1) * np.log10(rate)
