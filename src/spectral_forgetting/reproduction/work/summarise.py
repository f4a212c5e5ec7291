"""Gathering the cached parts of a sweep into its summary and its table."""

from pathlib import Path
from typing import Any

import numpy as np

from spectral_forgetting.curve import Curve, Floats, Ints
from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction.cache import Arrays, Loaded
from spectral_forgetting.reproduction.job import Job
from spectral_forgetting.reproduction.summary import Lines, SweepPoint, SweepSummary, series
from spectral_forgetting.reproduction.table import to_csv
from spectral_forgetting.reproduction.work.gathering import (
    estimate_of,
    header,
    theory_of,
    values_at,
)

_CURVES = "log10_exact", "log10_upper_bound", "log10_baseline"
_ESTIMATED = "relative_standard_error", "effective_sample_size"
_METHODS = {
    "rho": "exact: closed form",
    "log10_upper_bound": "exact: Theorem 4.2",
    "log10_baseline": "exact: Corollary C.6 as Appendix D prints it",
    "local_rate": "sampled: from log10_empirical at adjacent horizons",
    "exact_local_rate": "exact: from log10_exact at adjacent horizons",
}
_FINITE_METHODS = {
    "rho": "exact: the largest level of S, in random order",
    "visible_rho": "exact: the rate per task on the span that the tasks see",
    "log10_upper_bound": "exact: Theorem 4.2 on that span, where its assumptions hold",
    "log10_floor": "exact: the limit of F in random order, if no w fits the labels",
}
_SAMPLED_METHODS = {
    "log10_upper_bound_sampled": "sampled: Theorem 4.2 for the tasks drawn for rho_sampled",
    "log10_floor_sampled": "sampled: the floor of those tasks, if no w fits their labels",
}


def run(job: Job, outputs: list[Path]) -> None:
    settings, loaded = job.settings, Loaded(job.settings["cached"])
    points = [_point(settings, point, loaded) for point in settings["points"]]
    summary = SweepSummary(
        **header(job), sweep=settings["sweep"], methods=_methods(settings, points), points=points
    )
    write_text(outputs[0], summary.to_json())
    write_text(outputs[1], to_csv(summary))


def _point(settings: dict[str, Any], point: dict[str, Any], loaded: Loaded) -> SweepPoint:
    horizons, grid = np.array(point["horizons"]), np.array(point["grid"])
    theory = theory_of(point, loaded)
    curves = {name: values_at(horizons, grid, theory.get(name)) for name in _CURVES}
    if "log10_upper_bound_sampled" in theory:
        curves["log10_upper_bound_sampled"] = values_at(
            horizons, grid, theory["log10_upper_bound_sampled"]
        )
    sampled = _sampled(point, loaded, horizons, curves["log10_exact"])
    computed = {
        "log10_exact": grid[: len(theory.get("log10_exact", []))],
        "log10_empirical": point["plain"]["horizons"] if point["plain"] else [],
    }
    columns = curves | sampled

    numbers = {name: series([value])[0] for name, value in theory.items() if _is_number(value)}
    if settings["sweep"]["projectors"] is not None:
        numbers.setdefault("rho_sampled", None)
    lines = {name: series(values_at(grid, grid, theory.get(name))) for name in curves}
    return SweepPoint.model_validate(
        {
            "parameter": settings["sweep"]["parameter"],
            "value": point["value"],
            "horizons": horizons.tolist(),
            "rho": None,
            **numbers,
            **{name: series(column) for name, column in columns.items()},
            "local_rate": series(Curve(horizons, sampled["log10_empirical"], "").local_rates()),
            "exact_local_rate": series(Curve(horizons, curves["log10_exact"], "").local_rates()),
            "exact_method": str(theory["exact_method"]) if "exact_method" in theory else None,
            "empirical_method": _empirical_method(point["plain"], horizons),
            "zero": horizons[curves["log10_exact"] == -np.inf].tolist(),
            "unresolved": {
                name: horizons[np.isnan(columns[name]) & np.isin(horizons, reached)].tolist()
                for name, reached in computed.items()
            },
            "lines": Lines(horizons=grid.tolist(), **lines),
        }
    )


def _is_number(value: Any) -> bool:
    return value.ndim == 0 and value.dtype.kind == "f"


def _sampled(point: dict[str, Any], loaded: Loaded, horizons: Ints, exact: Floats) -> Arrays:
    estimate = estimate_of(point["plain"], loaded) if point["plain"] else None
    names = {"log10_empirical": "log10"} | {name: name for name in _ESTIMATED}
    columns = {
        field: values_at(horizons, horizons, getattr(estimate, name, None))
        for field, name in names.items()
    }
    # Only the theory can tell a zero from a value that no path supports.
    columns["log10_empirical"][exact == -np.inf] = -np.inf
    return columns


def _empirical_method(plain: dict[str, Any] | None, horizons: Ints) -> str | None:
    if plain is None:
        return None
    method = f"sampled: plain mean of {plain['paths']} paths ({plain['method']} simulator)"
    if plain["method"] == "resampled":
        method = f"sampled: {plain['paths']} paths, resampled within independent groups"
    last = plain["horizons"][-1]
    return method if last == horizons[-1] else f"{method}, left out past k = {last:,}"


def _methods(settings: dict[str, Any], points: list[SweepPoint]) -> dict[str, str]:
    def joined(methods: list[str | None], otherwise: str) -> str:
        return "; or ".join(dict.fromkeys(filter(None, methods))) or otherwise

    kinds, methods = {point["kind"] for point in settings["points"]}, dict(_METHODS)
    methods["log10_exact"] = joined([p.exact_method for p in points], "left out: none is known")
    methods["log10_empirical"] = joined([p.empirical_method for p in points], "left out")
    if "finite" in kinds:
        methods |= _FINITE_METHODS
    if (count := settings["sweep"]["projectors"]) is not None:
        methods["rho_sampled"] = f"sampled: the rate of {count} drawn tasks, biased upward"
    if "sampled" in kinds:
        methods |= _SAMPLED_METHODS
    return methods
