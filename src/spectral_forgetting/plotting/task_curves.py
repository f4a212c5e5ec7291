"""The plot of `forgetting analyze`: both curves of a researcher's tasks, with their bounds."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spectral_forgetting.analysis.result import Analysis, Curves
from spectral_forgetting.axes import decade_axis
from spectral_forgetting.curve import log10
from spectral_forgetting.plotting import style
from spectral_forgetting.text import listing, printable

# Deeper falls would flatten the part of the curve that matters.
_DECADES_UNDER_TOLERANCE = 6


def draw(analysis: Analysis, grid: Curves) -> Figure:
    figure = Figure(figsize=(style.PAGE_INCHES, 3.2))
    names = listing([task.name for task in analysis.tasks], most=6)
    title = f"{printable(analysis.file)}: {len(analysis.tasks):,} tasks ({names})"
    figure.suptitle(textwrap.fill(title, 100), parse_math=False)

    left, right = figure.subplots(1, 2)
    level = math.log10(analysis.tolerance)
    forgetting = grid.log10_forgetting, grid.relative_standard_error, grid.log10_upper_bound
    _draw_curve(left, grid.horizons, *forgetting, level)
    left.set(title=f"Forgetting ({analysis.method})", ylabel="$F(k)$")
    bars = grid.squared_error_relative_standard_error
    _draw_curve(
        right, grid.horizons, grid.log10_squared_error, bars, grid.log10_classical_bound, level
    )
    right.set(
        title=f"Squared error on the visible span ({analysis.squared_error_method})",
        ylabel=r"$\mathrm{E}\,\Vert w_k - w^*\Vert^2$",
    )

    keys = []
    if "exact" in (analysis.method, analysis.squared_error_method):
        keys.append(style.key("exact", color=style.COLOURS[0], linewidth=1.2))
    if analysis.trajectories:
        keys.append(style.key("resampled ± 2 s.e.", **style.look(0)))
    if peak := analysis.peak:
        left.plot(peak.horizon, peak.log10_forgetting, **style.look(1))
        keys.append(
            style.key("peak" if peak.method == "exact" else "largest found", **style.look(1))
        )
    keys.append(style.key("bound (Theorem 4.2; classical Kaczmarz)", linestyle="--"))
    keys.append(style.key("tolerance", linestyle=":"))
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return figure


def _draw_curve(
    axes: Axes,
    horizons: list[int],
    logs: list[float],
    errors: list[float] | None,
    bound: list[float],
    level: float,
) -> None:
    axes.set(xscale="log", xlabel="horizon $k$", xlim=(0.9, 1.2 * max(horizons[-1], 10)))
    values = np.where(np.isfinite(logs), logs, np.nan)
    if np.isnan(values).all():
        style.note(axes, "hidden by round-off" if np.isnan(logs).any() else "exactly 0")
        axes.set_yticks([])
        return
    axes.plot(horizons, bound, color=style.GREY, linestyle="--")
    axes.axhline(level, color=style.GREY, linestyle=":")
    floor = max(np.nanmin(values), min(level, np.nanmax(values)) - _DECADES_UNDER_TOLERANCE)
    floor = min(floor, level) - 0.3
    if errors is None:
        style.line(axes, horizons, values, color=style.COLOURS[0], linewidth=1.2)
    else:
        reach = 2 * np.array(errors)
        low = np.fmax(values + log10(1 - reach), floor)
        axes.vlines(horizons, low, values + log10(1 + reach), color=style.COLOURS[0])
        axes.plot(horizons, values, linestyle="none", **style.look(0))
    axes.set_ylim(floor, max(np.nanmax(values), level) + 0.5)
    decade_axis(axes)
