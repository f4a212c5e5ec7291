"""The plain figure of a sweep: a panel for each quantity, against the horizon or a varied name."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spectral_forgetting.plotting import style, words
from spectral_forgetting.plotting.layout import HORIZON, Layout
from spectral_forgetting.plotting.series import Series, YScale, draw_series, series_of, y_scale
from spectral_forgetting.summaries.summary import SweepSummary
from spectral_forgetting.text import is_numeric

_MOST_SERIES, _MOST_TICKS = len(style.COLOURS), 15
_PANEL_INCHES, _LETTER_INCHES, _LINE_INCHES = 2.05, 0.057, 0.135
# Positive values call for a logarithmic axis once the largest is so many times the least.
_WIDE = 16


@dataclass(frozen=True)
class _Axis:
    """The values of a name, and where each stands. Words stand at 0, 1, …"""

    values: list[Any]
    is_numeric: bool

    @classmethod
    def of(cls, name: str, summary: SweepSummary) -> "_Axis":
        values: list[Any] = summary.points[0].horizons if name == HORIZON else []
        for point in summary.points if name != HORIZON else []:
            if point.arguments[name] not in values:
                values.append(point.arguments[name])
        numeric = is_numeric(values) and name != "seed"
        return cls(sorted(values) if numeric else values, numeric)

    @property
    def places(self) -> Any:
        return np.array(self.values if self.is_numeric else range(len(self.values)), float)


def draw(summary: SweepSummary, layout: Layout) -> Figure:
    x, names = _Axis.of(layout.x, summary), list(summary.points[0].quantities)
    every = _Axis([None], False) if layout.series is None else _Axis.of(layout.series, summary)
    count = min(len(every.values), _MOST_SERIES)
    shown = [
        every.values[n] for n in np.linspace(0, len(every.values) - 1, count).round().astype(int)
    ]
    rows = list(product(*(_Axis.of(name, summary).values for name in layout.rows)))
    drawn = {
        (row, name): [
            series_of(summary, name, layout, x.values, _fixed(layout, rows[row], value))
            for value in shown
        ]
        for row, name in product(range(len(rows)), names)
    }

    # The quantities of one row wrap after three.
    columns = 2 if len(names) == 4 else min(len(names), 3)
    lines = math.ceil(len(names) / columns)
    figure = Figure()
    panels = figure.subplots(len(rows) * lines, columns, squeeze=False).reshape(len(rows), -1)
    keys: dict[str, dict[str, Any]] = {}
    looks = _looks(count, every.is_numeric)
    for column, name in enumerate(names):
        scale = y_scale([s for row in range(len(rows)) for s in drawn[row, name]], layout)
        for row, axes in enumerate(panels[:, column]):
            if row:
                axes.sharey(panels[0, column])
            keys |= _draw_panel(axes, drawn[row, name], x, looks, scale)
            _label_x(axes, x, layout)
            axes.set_ylabel(words.of_quantity(name, layout.labels))
            axes.set_title(_title(summary, layout, rows[row]))
        for axes in panels[:, column]:
            scale.finish(axes)
    for axes in panels[:, len(names) :].flat:
        axes.remove()

    entries = _series_entries(drawn, shown, every, looks, layout, x) + list(keys.items())
    width = style.COLUMN_INCHES + 0.4 if columns == 1 else style.PAGE_INCHES
    height = len(rows) * lines * (_PANEL_INCHES + _extra_inches(panels[0, 0]))
    figure.set_size_inches(width, height + _add_legend(figure, entries, width))
    return figure


def _fixed(layout: Layout, row: tuple[Any, ...], value: Any) -> dict[str, Any]:
    fixed = dict(zip(layout.rows, row, strict=True))
    return fixed if layout.series is None else fixed | {layout.series: value}


def _looks(count: int, numeric: bool) -> list[dict[str, Any]]:
    looks = [style.look(index) for index in range(count)]
    if numeric and count > 1:
        shades = colormaps["viridis"](np.linspace(0.1, 0.8, count))
        looks = [look | {"color": tuple(shade)} for look, shade in zip(looks, shades, strict=True)]
    return looks


def _draw_panel(
    axes: Axes, every: list[Series], x: _Axis, looks: list[dict[str, Any]], scale: YScale
) -> dict[str, dict[str, Any]]:
    """Gives the legend's entries for what it drew."""
    keys: dict[str, dict[str, Any]] = {}
    for index, (series, look) in enumerate(zip(every, looks, strict=True)):
        # Among words, the series stand side by side.
        shift = 0 if x.is_numeric else 0.6 * ((index + 0.5) / len(every) - 0.5)
        keys |= draw_series(axes, series, x.places + shift, look, scale, joined=x.is_numeric)
    if not any(np.isfinite(scale.heights(series)).any() for series in every):
        style.note(axes, "nothing to draw")
    return keys


def _label_x(axes: Axes, x: _Axis, layout: Layout) -> None:
    axes.set_xlabel(words.of_name(layout.x, layout.labels))
    places = x.places
    if not x.is_numeric:
        step, names = (
            math.ceil(len(places) / _MOST_TICKS),
            words.of_values(x.values, layout.labels, 24),
        )
        is_crowded = max(map(len, names)) * len(names[::step]) > 26
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(places[::step], names[::step], **(slant if is_crowded else {}))
        axes.set_xlim(-0.5, len(places) - 0.5)
        return
    # Even steps say that the values were meant for a linear axis.
    is_wide = places[0] > 0 and places[-1] >= _WIDE * places[0]
    is_even = len(places) > 2 and np.ptp(np.diff(places)) < 0.6 * np.diff(places).max()
    if layout.x_scale == "log" or (layout.x_scale is None and is_wide and not is_even):
        axes.set_xscale("log")
        style.plain_log_ticks(axes.xaxis)
    else:
        whole = bool(np.all(places == places.round()))
        axes.xaxis.set_major_locator(
            MaxNLocator(5, integer=whole, min_n_ticks=1, steps=[1, 2, 5, 10])
        )
        axes.ticklabel_format(axis="x", useOffset=bool(np.ptp(places) < 1e-3 * abs(places).max()))


def _title(summary: SweepSummary, layout: Layout, row: tuple[Any, ...]) -> str:
    """What a panel holds fixed, of the things that vary."""
    parts = []
    for name, value in zip(layout.rows, row, strict=True):
        values = _Axis.of(name, summary).values
        text = words.of_values(values, layout.labels, 30)[values.index(value)]
        parts.append(f"{words.of_name(name, layout.labels)} = {text}")
    if HORIZON not in (layout.x, layout.series):
        parts.append(f"$k$ = {summary.points[0].horizons[-1]:,}")
    return ("\n" if len("".join(parts)) > 36 else ", ").join(parts)


def _series_entries(
    drawn: dict[tuple[int, str], list[Series]],
    shown: list[Any],
    every: _Axis,
    looks: list[dict[str, Any]],
    layout: Layout,
    x: _Axis,
) -> list[tuple[str, dict[str, Any]]]:
    if layout.series is None:
        return []
    name = "$k$" if layout.series == HORIZON and "horizon" not in layout.labels else ""
    name = name or words.of_name(layout.series, layout.labels)
    entries = []
    for index, text in enumerate(words.of_values(shown, layout.labels, 30)):
        own = [panel[index] for panel in drawn.values()]
        if any(series.has_values for series in own):
            look = max(own, key=lambda series: series.has_values).key(looks[index], x.is_numeric)
            entries.append((f"{name} = {text}" if is_numeric(shown) else text, look))
    if len(shown) < len(every.values):
        entries.append((f"({len(shown)} of {len(every.values)} values)", {"linestyle": "none"}))
    return entries


def _extra_inches(axes: Axes) -> float:
    """For slanted ticks, and labels of several lines."""
    slanted = [tick.get_text() for tick in axes.get_xticklabels() if tick.get_rotation()]
    longest = max((len(line) for text in slanted for line in text.split("\n")), default=0)
    lines = f"{axes.get_xlabel()}{axes.get_title('left')}".count("\n")
    return 0.65 * _LETTER_INCHES * longest + _LINE_INCHES * (lines + bool(axes.get_title("left")))


def _add_legend(figure: Figure, entries: list[tuple[str, dict[str, Any]]], width: float) -> float:
    """One for the figure, under the panels. Gives its height."""
    if not entries:
        return 0
    longest = max(len(line) for label, _ in entries for line in label.split("\n"))
    columns = int(np.clip((width - 0.1) // (0.38 + _LETTER_INCHES * longest), 1, len(entries)))
    keys = [style.key(label, **look) for label, look in entries]
    figure.legend(keys, [label for label, _ in entries], loc="outside lower center", ncols=columns)
    lines = np.array_split([1 + label.count("\n") for label, _ in entries], columns)
    return 0.1 + _LINE_INCHES * max(map(sum, lines))
