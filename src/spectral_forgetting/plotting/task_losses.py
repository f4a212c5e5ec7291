"""The task-by-time picture: one row for each task, coloured by its loss."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator

from spectral_forgetting.analysis.result import Analysis, Findings
from spectral_forgetting.plotting import style
from spectral_forgetting.text import shortened

_COLUMNS, _DECADES = 2, 5


def inches(analysis: Analysis, pictures: int) -> float:
    return math.ceil(pictures / _COLUMNS) * (0.9 + 0.11 * max(len(analysis.tasks), 6))


def draw(figure: SubFigure, analysis: Analysis, orders: list[Findings]) -> None:
    grids = [found.grid or found for found in orders]
    tables = [np.array(grid.log10_task_losses) for grid in grids]
    top = max(table[np.isfinite(table)].max(initial=-np.inf) for table in tables)
    top = top if np.isfinite(top) else 0
    lowest = min(table[np.isfinite(table)].min(initial=top - 1) for table in tables)
    bottom = max(lowest, top - _DECADES)
    names = [style.plain(shortened(task.name, 14)) for task in analysis.tasks]

    columns = min(len(orders), _COLUMNS)
    panels = figure.subplots(math.ceil(len(orders) / columns), columns, squeeze=False).ravel()
    for axes, found, grid, table in zip(panels, orders, grids, tables, strict=False):
        is_known = ~np.isnan(table).all(axis=0)
        horizons = np.array(
            grid.horizons if not is_known.any() else np.array(grid.horizons)[is_known]
        )
        edges = np.r_[
            horizons[0] / 1.3, np.sqrt(horizons[1:] * 1.0 * horizons[:-1]), horizons[-1] * 1.3
        ]
        shown = np.maximum(table[:, np.isin(grid.horizons, horizons)], bottom - 1)
        mesh = axes.pcolormesh(
            edges,
            np.arange(len(names) + 1) - 0.5,
            shown,
            vmin=bottom,
            vmax=top,
            cmap=colormaps["viridis"].with_extremes(bad="0.85"),
            rasterized=True,
        )
        title = f"Loss of each task: {shortened(found.order, 16)} ({found.mean_loss_method})"
        axes.set(xscale="log", xlabel="horizon $k$", title=title, ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), names)
    for axes in panels[len(orders) :]:
        axes.set_axis_off()
    bar = figure.colorbar(mesh, ax=panels, extend="min", label="loss (grey: unresolved)", pad=0.02)
    bar.ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    bar.ax.yaxis.set_major_formatter(lambda power, _: f"$10^{{{power:g}}}$")
