"""Curves as the columns of a result."""

from typing import Any

import numpy as np

from spectral_forgetting.analysis.result import Curves, Method, field_name
from spectral_forgetting.curve import Curve, Estimate, Floats, Ints
from spectral_forgetting.laws.study import Found, Study
from spectral_forgetting.theory.finite.curves import Quantity

SINGLE_CURVES: tuple[Quantity, ...] = "forgetting", "mean_loss", "squared_error"


def curves_at(horizons: Ints, found: Found, study: Study) -> Curves:
    fields: dict[str, Any] = {}
    for quantity in SINGLE_CURVES:
        curve = found[quantity][0] if quantity in found else None
        fields[f"log10_{quantity}"] = _column(curve, "log10", horizons)
        for name in ("relative_error", "relative_standard_error"):
            if getattr(curve, name, None) is not None:
                fields[field_name(quantity, name)] = _column(curve, name, horizons)
    if tasks := found.get("task_losses"):
        fields["log10_task_losses"] = [_column(task, "log10", horizons) for task in tasks]
        name = "relative_standard_error" if isinstance(tasks[0], Estimate) else "relative_error"
        fields[f"task_losses_{name}"] = [_column(task, name, horizons) for task in tasks]
    return Curves(
        horizons=horizons.tolist(),
        log10_upper_bound=study.log10_upper_bound(horizons).tolist(),
        log10_classical_bound=study.log10_classical_bound(horizons).tolist(),
        **fields,
    )


def method_of(curves: list[Curve] | None) -> Method:
    if not curves:
        return "none"
    return "resampled" if isinstance(curves[0], Estimate) else "exact"


def _column(curve: Curve | None, name: str, horizons: Ints) -> list[float]:
    """One of a curve's arrays at these horizons, with NaN where it has none."""
    column: Floats = np.full(len(horizons), np.nan)
    if curve is not None:
        known = getattr(curve, name)[np.isin(curve.horizons, horizons)]
        column[np.isin(horizons, curve.horizons)] = known
    return column.tolist()
