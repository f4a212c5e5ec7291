"""Figure 1(a): sampled and exact forgetting against the two bounds."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from spectral_forgetting.axes import decade_axis
from spectral_forgetting.plotting import style
from spectral_forgetting.reproduction.summary import SweepSummary, array


def draw(figure: Figure, cell: SubplotSpec, summary: SweepSummary) -> style.Legend:
    axes, first = figure.add_subplot(cell), summary.points[0]
    horizons = np.array(first.horizons)
    style.horizon_axis(axes, first.horizons)

    keys = []
    zero_key: list[Line2D] = []
    for index, point in enumerate(summary.points):
        look = style.look(index)
        exact, sampled = array(point.log10_exact), array(point.log10_empirical)
        style.line(axes, horizons, array(point.log10_upper_bound), color=look["color"], ls="--")
        style.line(axes, horizons, exact, color=look["color"])
        style.estimates(axes, horizons, sampled, array(point.effective_sample_size), **look)
        missed = horizons[np.isnan(sampled) & np.isfinite(exact)]
        zero_key = style.zeros(axes, missed, look["color"]) or zero_key
        keys.append(style.key(point.label + (": F = 0" if np.isnan(exact).all() else ""), **look))
    style.line(axes, horizons, array(first.log10_baseline), color="black", ls=":", lw=1)

    decade_axis(axes)
    axes.set(title="(a) Bound tightness", xlabel="horizon $k$", ylabel="forgetting $F(k)$")
    meanings = [
        style.key(f"mean of {summary.settings['spike']['trajectories']:,} paths", marker="o"),
        style.few_paths_key(),
        *zero_key,
        style.key("exact"),
        style.key("upper bound", linestyle="--"),
        style.key("$O(1/k)$ baseline", linestyle=":", color="black", linewidth=1),
    ]
    return [keys, meanings]
