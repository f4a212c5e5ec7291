"""Gathering the cached parts of a run into summaries."""

import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from spectral_forgetting.curve import Curve, Estimate, Floats
from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction import cache
from spectral_forgetting.reproduction.cache import Job
from spectral_forgetting.reproduction.plan import Plan
from spectral_forgetting.reproduction.summary import (
    AccuracyPoint,
    AccuracySummary,
    Estimated,
    Labelled,
    Provenance,
    Summary,
    SweepPoint,
    SweepSummary,
    series,
)
from spectral_forgetting.simulation.blocks import combine
from spectral_forgetting.simulation.samples import Samples

Loaded = dict[Job, dict[str, Floats]]
_EXACT = "exact: closed form"


def sweep_summary(plan: Plan, name: str) -> SweepSummary:
    sweep, loaded = plan.sweeps[name], _load(plan, name)
    exact, bounds = loaded[sweep.exact], loaded[sweep.bounds]
    sampled_rates = [rho for job in sweep.sampled_rates for rho in loaded[job]["rho"]]
    points = []
    for index, point in enumerate(sweep.points):
        estimate = _estimate(point.parts, loaded)
        curve = Curve(estimate.horizons, exact["log10_forgetting"][index], _EXACT)
        own = dict(point.label)
        if name == "richness":
            own["rho_sampled"] = sampled_rates[index] if sampled_rates else None
        points.append(
            SweepPoint(
                **own,
                rho=exact["rho"][index],
                horizons=sweep.settings.horizons,
                log10_empirical=series(estimate.log10),
                relative_standard_error=series(estimate.relative_standard_error),
                effective_sample_size=series(estimate.effective_sample_size),
                log10_exact=series(curve.log10),
                log10_upper_bound=series(bounds["log10_upper_bound"][index]),
                log10_baseline=series(bounds["log10_baseline"][index]),
                local_rate=series(estimate.local_rates()),
                exact_local_rate=series(curve.local_rates()),
            )
        )
    methods = {
        "rho": _EXACT,
        "log10_exact": _EXACT,
        "log10_empirical": f"sampled: plain mean of {sweep.settings.trajectories} paths "
        f"({plan.config.simulator} simulator)",
        "log10_upper_bound": "exact: Theorem 4.2",
        "log10_baseline": "exact: Corollary C.6 as Appendix D prints it",
        "local_rate": "sampled: from log10_empirical at adjacent horizons",
        "exact_local_rate": "exact: from log10_exact at adjacent horizons",
    }
    if name == "richness":
        projectors = plan.config.richness.projectors
        methods["rho_sampled"] = f"sampled: the rate of {projectors} drawn tasks, biased upward"
    return SweepSummary(**_header(plan, name), methods=methods, points=points)


def accuracy_summary(plan: Plan) -> AccuracySummary:
    loaded = _load(plan, "accuracy")
    points = [
        AccuracyPoint(
            **point.label,
            horizons=sweep.settings.horizons,
            log10_exact=series(loaded[sweep.exact]["log10_forgetting"][index]),
            plain=_with_interval(_estimate(point.parts, loaded)),
            resampled=_with_interval(_estimate(point.resampled_parts, loaded)),
        )
        for sweep in plan.sweeps.values()
        for index, point in enumerate(sweep.points)
        if point.resampled_parts
    ]
    methods = {
        "log10_exact": _EXACT,
        "plain": f"sampled: plain mean of `samples` paths ({plan.config.simulator} simulator)",
        "resampled": f"sampled: {plan.config.resampled.trajectories} paths, resampled within "
        "`samples` independent groups",
    }
    return AccuracySummary(**_header(plan, "accuracy"), methods=methods, points=points)


def mark_if_outdated(summary: Path, marker: Path, fingerprint: str) -> None:
    """Make `marker` newer than the summary, unless that was made from these settings and code.

    A summary keeps its name when its inputs change theirs, and those may be old files from the
    cache, so file times alone cannot tell that it is stale.
    """
    try:
        current = Summary[Labelled].read(summary).provenance.fingerprint == fingerprint
    except (OSError, ValueError):
        current = False
    if not (current and marker.exists()):
        write_text(marker, f"{time.time_ns()}\n")  # new content, for tools that compare checksums


def _load(plan: Plan, name: str) -> Loaded:
    jobs = plan.jobs[name]
    return dict(zip(jobs, cache.load(job.path for job in jobs), strict=True))


def _estimate(parts: list[Job], loaded: Loaded) -> Estimate:
    first = parts[0].settings
    trajectories = sum(sum(part.settings["sizes"]) for part in parts)
    samples = Samples.joined([Samples(**loaded[part]) for part in parts])
    return combine(first["method"], np.array(first["horizons"]), trajectories, samples)


def _with_interval(estimate: Estimate) -> Estimated:
    low, high = estimate.log10_interval()
    return Estimated(
        samples=estimate.samples,
        log10=series(estimate.log10),
        relative_standard_error=series(estimate.relative_standard_error),
        log10_low=series(low),
        log10_high=series(high),
    )


def _header(plan: Plan, name: str) -> dict[str, Any]:
    provenance = Provenance(
        versions={name: version(name) for name in ("spectral-forgetting", "numpy", "scipy")},
        simulator=plan.config.simulator,
        fingerprint=plan.fingerprint(name),
    )
    return {"format": 1, "settings": plan.settings(name), "provenance": provenance}
