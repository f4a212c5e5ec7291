"""Figure 1(b): the local rate between adjacent horizons against the analytic ρ."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from spectral_forgetting.plotting import style
from spectral_forgetting.reproduction.summary import SweepSummary, array


def draw(figure: Figure, cell: SubplotSpec, summary: SweepSummary) -> style.Legend:
    axes, horizons = figure.add_subplot(cell), summary.points[0].horizons
    later = horizons[1:]
    style.horizon_axis(axes, later or horizons)

    keys = []
    for index, point in enumerate(summary.points):
        look, sizes = style.look(index), array(point.effective_sample_size)
        # Staggered dashes keep nearly equal rates from hiding one another.
        axes.axhline(point.rho, color=look["color"], linestyle=(4 * (index % 2), (4, 4)))
        style.line(axes, later, array(point.exact_local_rate), color=look["color"])
        weaker = np.minimum(sizes[:-1], sizes[1:])
        style.estimates(axes, later, array(point.local_rate), weaker, **look)
        zero = all(value is None for value in point.log10_exact)
        keys.append(style.key(point.label + (": F = 0" if zero else ""), **look))

    axes.set(
        title="(b) Rate comparison",
        xlabel="later horizon $k$ of the pair" if later else "one horizon gives no local rate",
        ylabel="decay per step",
    )
    meanings = [
        style.key("sampled local rate", marker="o"),
        style.few_paths_key(),
        style.key("exact local rate"),
        style.key("analytic ρ", linestyle="--"),
    ]
    return [keys, meanings]
