"""Figure 1(c): the rate, and forgetting at the last horizon, against the reservoir's size."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.ticker import MaxNLocator

from spectral_forgetting.axes import decade_axis
from spectral_forgetting.plotting import style
from spectral_forgetting.reproduction.summary import SweepSummary, array


def draw(figure: Figure, cell: SubplotSpec, summary: SweepSummary) -> style.Legend:
    rates, losses = np.ravel(cell.subgridspec(2, 1).subplots(sharex=True))  # type: ignore[arg-type]
    points = sorted(summary.points, key=lambda point: point.reservoir or 0)
    sizes, settings = np.array([point.reservoir for point in points]), summary.settings["richness"]
    keys = [style.key("exact", color="black")]

    style.line(rates, sizes, array([point.rho for point in points]), color="black")
    if settings["projectors"]:
        look = style.look(1) | {"markersize": 2.2}
        rates.plot(sizes, array([point.rho_sampled for point in points]), ls="none", **look)
        keys.append(style.key(f"ρ from {settings['projectors']:,} projectors", **look))
    rates.set(title="(c) Task richness", ylabel="rate ρ")

    exact = array([point.log10_exact[-1] for point in points])
    sampled = array([point.log10_empirical[-1] for point in points])
    effective = array([point.effective_sample_size[-1] for point in points])
    look = style.look(0) | {"markersize": 2.8}
    style.line(losses, sizes, exact, color="black")
    style.estimates(losses, sizes, sampled, effective, **look)
    keys += [
        style.key(f"mean of {settings['trajectories']:,} paths", **look),
        style.few_paths_key(),
    ]
    keys += style.zeros(losses, sizes[np.isnan(sampled) & np.isfinite(exact)], style.COLOURS[0])
    if np.isnan(exact).all():
        style.note(losses, "exactly 0 for every $L$")
        losses.set_yticks([])
    else:
        decade_axis(losses, most_ticks=4)
    losses.set(xlabel="reservoir dimension $L$", ylabel=f"$F({points[0].horizons[-1]})$")
    losses.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    return [keys]
