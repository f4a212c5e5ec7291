"""A curve's peak, and the horizon from which it stays under a level.

F can have more than one hump, so both searches scan a logarithmic grid as far as a falling
envelope says that anything can happen. Curves and levels are given as logarithms.
"""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from spectral_forgetting.curve import MAX_HORIZON, Ints

LogCurve = Callable[[int], float]
_POINTS_PER_DECADE = 16


def log_grid(first: int, last: int, per_decade: int = _POINTS_PER_DECADE) -> Ints:
    count = 2 + math.ceil(per_decade * math.log10(last / first))
    return np.unique(np.geomspace(first, last, count).round().astype(np.int64))


def first_under(falling: LogCurve, level: float, first: int = 1, last: int = MAX_HORIZON) -> int:
    """The first horizon at which a falling curve is under the level; last + 1 if there is none."""
    return first + bisect_left(range(first, last + 1), True, key=lambda k: not falling(k) >= level)


def peak(curve: LogCurve, envelope: LogCurve) -> int:
    grid, best = log_grid(2, MAX_HORIZON).tolist(), 0
    for index, horizon in enumerate(grid):
        if curve(horizon) > curve(grid[best]) or math.isnan(curve(grid[best])):
            best = index
        elif envelope(horizon) < curve(grid[best]):
            break
    left, right = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    return first_under(lambda k: curve(k + 1) - curve(k), 0, left, right - 1)


def stays_under(curve: LogCurve, envelope: LogCurve, level: float, peak_horizon: int) -> int:
    """The first horizon from which the curve never reaches the level again."""
    if not curve(peak_horizon) >= level:
        return 1
    below = first_under(envelope, level, peak_horizon)
    if below > MAX_HORIZON:
        return below
    for horizon in reversed(log_grid(peak_horizon, below).tolist()):
        if curve(horizon) >= level:
            break
        below = horizon
    return first_under(curve, level, horizon, below)
