"""Appendix D's estimate of ρ from drawn tasks. They also stand in for what a law cannot tell."""

from functools import partial
from typing import Any, cast

import numpy as np

from spectral_forgetting.laws.axial import AxialLaw
from spectral_forgetting.laws.sampled import SampledLaw
from spectral_forgetting.reproduction.cache import Arrays, save_runs
from spectral_forgetting.reproduction.families import pose


def compute(point: dict[str, Any]) -> Arrays:
    law = cast(AxialLaw | SampledLaw, pose(point["law"], point["arguments"]).law)
    if isinstance(law, AxialLaw):
        return {"rho_sampled": law.sampled_rate(point["projectors"], seed=point["seed"])}
    drawn = law.sample(point["projectors"], seed=point["seed"])
    study = drawn.study()
    arrays = {
        "rho_sampled": 1 - drawn.visible_gap(),
        "log10_upper_bound_sampled": study.log10_upper_bound(np.array(point["horizons"])),
    }
    if drawn.describe().target == "none fits":
        arrays["log10_floor_sampled"] = study.limit("forgetting").log10[0]
    return arrays


run = partial(save_runs, compute)
