"""ρ and the exact curve of a law with closed forms."""

from functools import partial
from typing import Any, cast

from spectral_forgetting.laws.axial import AxialLaw
from spectral_forgetting.reproduction.cache import Arrays, save_runs
from spectral_forgetting.reproduction.families import pose


def compute(point: dict[str, Any]) -> Arrays:
    law = cast(AxialLaw, pose(point["law"], point["arguments"]).law)
    curve = law.forgetting(point["horizons"])
    return {"rho": law.rate(), "log10_exact": curve.log10, "exact_method": curve.method}


run = partial(save_runs, compute)
