"""One series of a plain figure: its numbers, the scale that they call for, and how it is drawn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from spectral_forgetting.axes import decade_axis, markers
from spectral_forgetting.curve import Floats, log10
from spectral_forgetting.plotting import style
from spectral_forgetting.plotting.layout import HORIZON, Layout
from spectral_forgetting.summaries.summary import Measured, SweepSummary

# Positive values call for a logarithmic axis past so many decades, unless it would flatten a peak.
_WIDE_DECADES, _FLATTENING_DECADES = 1.7, 6
# With more values than this, error bars become a band, and exact values lose their dots.
_MANY = 12
Look = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Series:
    """Values along x, as logarithms of their sizes, since they may lie outside float64's range."""

    log10: Floats
    signs: Floats
    relative_error: Floats
    is_exact: NDArray[np.bool_]
    hollow: NDArray[np.bool_]
    unresolved: NDArray[np.bool_]
    beside: "Series | None" = None  # paths that were asked for beside exact values

    @property
    def has_values(self) -> bool:
        return not np.isnan(self.log10).all()

    def key(self, look: Look, joined: bool) -> Look:
        """Its legend's entry, as most of it is drawn."""
        is_exact = self.is_exact[~np.isnan(self.log10)].mean() >= 0.5
        return (_exact_look if is_exact else _sampled_look)(look, len(self.log10), joined)


@dataclass(frozen=True)
class YScale:
    """Linear or logarithmic. Values too deep for float64 are drawn as their logarithms."""

    is_log: bool
    is_too_deep: bool

    def heights(self, series: Series, errors: int = 0) -> Floats:
        """So many standard errors further from 0. On a logarithmic axis, a decade down at most."""
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            factor = 1 + errors * series.relative_error if errors else 1
            if not self.is_log:
                return series.signs * 10.0**series.log10 * factor
            logs = series.log10 + log10(np.maximum(factor, 0.1))
            logs = np.where(np.isfinite(logs) & (series.signs > 0), logs, np.nan)
            return logs if self.is_too_deep else 10.0**logs

    def finish(self, axes: Axes) -> None:
        if self.is_too_deep:
            decade_axis(axes)
        elif self.is_log:
            axes.set_yscale("log")
            style.plain_log_ticks(axes.yaxis)


def series_of(
    summary: SweepSummary, name: str, layout: Layout, along: list[Any], fixed: dict[str, Any]
) -> Series:
    """A quantity at these values of x. A horizon that is not placed is the last."""
    varied = {key: value for key, value in fixed.items() if key != HORIZON}
    points = [p for p in summary.points if all(p.arguments[k] == v for k, v in varied.items())]
    horizons = points[0].horizons
    if layout.x == HORIZON:
        found = [(points[0].quantities[name], horizon) for horizon in along]
    else:
        own = [next(p for p in points if p.arguments[layout.x] == value) for value in along]
        found = [(point.quantities[name], fixed.get(HORIZON, horizons[-1])) for point in own]
    beside = [(measured.sampled, horizon) for measured, horizon in found]
    has_paths = any(measured for measured, _ in beside)
    return _series(list(found), horizons, _series(beside, horizons) if has_paths else None)


def y_scale(every: list[Series], layout: Layout) -> YScale:
    every = every + [series.beside for series in every if series.beside]
    logs = np.concatenate([series.log10 for series in every])
    is_positive = (
        all(np.all(s.signs[~np.isnan(s.log10)] > 0) for s in every) and -np.inf not in logs
    )
    logs = logs[np.isfinite(logs)]
    decades = np.ptp(logs) if len(logs) else 0
    is_log = is_positive and decades > _WIDE_DECADES
    if layout.x != HORIZON and decades > _FLATTENING_DECADES and any(map(_has_a_peak, every)):
        is_log = False
    is_too_deep = bool(len(logs)) and (logs.min() < -290 or logs.max() > 290)
    if is_positive and len(logs) and abs(logs.max()) > 290:
        is_log = True
    if layout.y_scale is not None:
        is_log = layout.y_scale == "log" and len(logs) > 0
    return YScale(bool(is_log), bool(is_log and is_too_deep))


def draw_series(
    axes: Axes, series: Series, x: Floats, look: Look, scale: YScale, *, joined: bool
) -> dict[str, Look]:
    """Gives the legend's entries for the kinds of thing that it drew."""
    heights, grey, keys = scale.heights(series), {"color": "0.55", "marker": "o"}, {}
    is_drawn = np.isfinite(heights)
    if (exact := is_drawn & series.is_exact).any():
        axes.plot(x, np.where(exact, heights, np.nan), **_exact_look(look, len(x), joined))
        keys["exact values"] = _exact_look(grey, len(x), joined)
    if (sampled := is_drawn & ~series.is_exact).any():
        heights, own = np.where(sampled, heights, np.nan), _sampled_look(look, len(x), joined)
        low, high = scale.heights(series, -1), scale.heights(series, 1)
        if joined and len(x) > _MANY:
            axes.fill_between(x, low, high, sampled, color=look["color"], alpha=0.25, linewidth=0)
        else:
            axes.vlines(x[sampled], low[sampled], high[sampled], color=look["color"])
        axes.plot(x, heights, color=own["color"], linestyle=own["linestyle"])
        markers(axes, x, heights, series.hollow, **own | {"linestyle": "none"})
        has_errors = np.isfinite(series.relative_error[sampled]).any()
        keys["sampled ± 1 s.e." if has_errors else "sampled"] = _sampled_look(grey, len(x), joined)
        if (series.hollow & sampled).any():
            keys[style.FEW_PATHS_LABEL] = {"marker": "o", "markerfacecolor": "white"}

    at_the_foot = {
        "unresolved": series.unresolved,
        "0 or less": ~np.isnan(series.log10) & ~is_drawn,
    }
    for (label, chosen), marker in zip(at_the_foot.items(), "vx", strict=True):
        if chosen.any():
            foot = np.full(np.count_nonzero(chosen), 0.03)
            own = {"marker": marker, "linestyle": "none", "color": look["color"]}
            axes.plot(x[chosen], foot, transform=axes.get_xaxis_transform(), **own)
            keys[label] = {"marker": marker}
    if series.beside:
        keys |= draw_series(axes, series.beside, x, look, scale, joined=False)
    return keys


def _exact_look(look: Look, count: int, joined: bool) -> Look:
    if not joined or count == 1:
        return {"color": look["color"], "marker": "D", "linestyle": "none"}
    marker = "none" if count > _MANY else "."
    return {"color": look["color"], "marker": marker, "linestyle": "-", "linewidth": 1.2}


def _sampled_look(look: Look, count: int, joined: bool) -> Look:
    marker = look["marker"] if joined else "o"
    line = "--" if joined and count > 1 else "none"
    return look | {"marker": marker, "linestyle": line, "markersize": 2.5 if count > _MANY else 3.5}


def _series(
    found: list[tuple[Measured | None, int]], horizons: list[int], beside: Series | None = None
) -> Series:
    columns: list[list[Any]] = []
    for measured, horizon in found:
        if measured is None:
            columns.append([np.nan, 1, np.nan, False, False, False])
            continue
        index = horizons.index(horizon)
        value, size = measured.values[index], measured.log10[index]
        sign = 1.0 if value is None else np.copysign(1, value)
        size = -np.inf if size is None and value == 0 else size
        flags = measured.is_exact, horizon in measured.few_paths, horizon in measured.unresolved
        columns.append([size, sign, measured.relative_standard_error[index], *flags])
    logs, signs, errors, is_exact, hollow, unresolved = np.array(columns, float).T
    return Series(logs, signs, errors, is_exact > 0, hollow > 0, unresolved > 0, beside)


def _has_a_peak(series: Series) -> bool:
    logs = series.log10[np.isfinite(series.log10)]
    return len(logs) > 2 and 0 < int(logs.argmax()) < len(logs) - 1
