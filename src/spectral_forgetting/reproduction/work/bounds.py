"""Theorem 4.2's bound and the O(1/k) baseline of a law with closed forms."""

from functools import partial
from typing import Any, cast

import numpy as np

from spectral_forgetting.laws.axial import AxialLaw
from spectral_forgetting.reproduction.cache import Arrays, save_runs
from spectral_forgetting.reproduction.families import pose
from spectral_forgetting.theory.bounds import coarse_baseline


def compute(point: dict[str, Any]) -> Arrays:
    law = cast(AxialLaw, pose(point["law"], point["arguments"]).law)
    horizons = np.array(point["horizons"])
    return {
        "log10_upper_bound": law.upper_bound(horizons).log10,
        "log10_baseline": coarse_baseline(horizons, law.dimension - law.rank).log10,
    }


run = partial(save_runs, compute)
