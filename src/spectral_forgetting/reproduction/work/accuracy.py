"""The plain and the resampled estimates beside the exact curve."""

from pathlib import Path
from typing import Any

import numpy as np

from spectral_forgetting.curve import Estimate
from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction.cache import Loaded
from spectral_forgetting.reproduction.job import Job
from spectral_forgetting.reproduction.summary import (
    AccuracyPoint,
    AccuracySummary,
    Estimated,
    series,
)
from spectral_forgetting.reproduction.work.gathering import (
    estimate_of,
    header,
    theory_of,
    values_at,
)


def run(job: Job, outputs: list[Path]) -> None:
    config, loaded = job.settings["config"], Loaded(job.settings["cached"])
    methods = {
        "log10_exact": "exact: closed form",
        "plain": f"sampled: plain mean of `samples` paths ({config['simulator']} simulator)",
        "resampled": f"sampled: {config['resampled']['trajectories']} paths, resampled within "
        "`samples` independent groups",
    }
    points = [_point(point, loaded) for point in job.settings["points"]]
    write_text(outputs[0], AccuracySummary(**header(job), methods=methods, points=points).to_json())


def _point(point: dict[str, Any], loaded: Loaded) -> AccuracyPoint:
    horizons, grid = np.array(point["horizons"]), np.array(point["grid"])
    return AccuracyPoint(
        parameter=point["parameter"],
        value=point["value"],
        horizons=point["horizons"],
        log10_exact=series(values_at(horizons, grid, theory_of(point, loaded)["log10_exact"])),
        plain=_with_interval(estimate_of(point["plain"], loaded)),
        resampled=_with_interval(estimate_of(point["resampled"], loaded)),
    )


def _with_interval(estimate: Estimate) -> Estimated:
    low, high = estimate.log10_interval()
    return Estimated(
        samples=estimate.samples,
        log10=series(estimate.log10),
        relative_standard_error=series(estimate.relative_standard_error),
        log10_low=series(low),
        log10_high=series(high),
    )
