"""Draw the summary: plot.py SUMMARY FIGURE."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from spectral_forgetting.axes import decade_axis
from spectral_forgetting.plotting import style
from spectral_forgetting.reproduction.summary import array

summary, output = map(Path, sys.argv[1:])
points = json.loads(summary.read_bytes())["points"]


def draw() -> Figure:
    figure = Figure(figsize=(style.COLUMN_INCHES, 3))
    axes = figure.add_subplot(xlabel="horizon $k$", ylabel="forgetting $F(k)$")
    style.horizon_axis(axes, points[0]["horizons"])
    keys = []
    for index, point in enumerate(points):
        look, horizons = style.look(index), point["horizons"]
        style.line(axes, horizons, array(point["log10_of_drawn_tasks"]), color=look["color"])
        axes.plot(horizons, array(point["log10_empirical"]), linestyle="none", **look)
        keys.append(style.key(f"width {point['width']}, ρ ≈ {point['rho_sampled']:.3f}", **look))
    decade_axis(axes)
    keys += [style.key("sampled paths", marker="o"), style.key("exact for drawn tasks")]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    return figure


style.save(draw, [output])
