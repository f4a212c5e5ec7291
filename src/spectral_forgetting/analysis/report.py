"""An analysis in plain words."""

import math
import textwrap
from collections.abc import Iterator, Sequence

from spectral_forgetting.analysis.result import Analysis, Settling

_TARGETS = {
    "solution": "the shortest w that fits every task.",
    "least squares": "y was replaced by its least-squares fit, a move of {:.3g} of ‖y‖.",
    "random": "there is no y, so the curves are averages over a random unit target.",
    "none fits": "no w fits all the tasks: the least-squares residual is {:.3g} of ‖y‖. The theory "
    "of the curve needs a shared solution, so there is no curve. --fit-targets replaces y by its "
    "least-squares fit.",
}


def report(analysis: Analysis) -> str:
    sections = [_tasks(analysis), _rates(analysis)]
    if analysis.method != "none":
        sections += [_curves(analysis), _landmarks(analysis)]
    sections.append(_wrapped(f"Warning: {warning}") for warning in analysis.warnings)
    return "\n\n".join(filter(None, map("\n".join, sections)))


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it stays text."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def listing(names: Sequence[str], most: int = 10) -> str:
    shown = [printable(name[:40] + "…" * (len(name) > 40)) for name in names[:most]]
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def number(log10: float) -> str:
    """Three digits of a value that may lie outside float64's range."""
    if not math.isfinite(log10):
        return "unresolved" if math.isnan(log10) else "0"
    if abs(log10) < 300:
        return f"{10**log10:.3g}"
    return f"{10 ** (log10 % 1):.3g}e{math.floor(log10):+d}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 96, subsequent_indent="  ", break_on_hyphens=False)


def _spread(values: list[int]) -> str:
    return f"{min(values)}" if min(values) == max(values) else f"{min(values)} to {max(values)}"


def _tasks(a: Analysis) -> Iterator[str]:
    drawn = "uniformly" if a.sampling == "uniform" else "by squared Frobenius norm"
    rows = sum(task.rows for task in a.tasks)
    yield f"{printable(a.file)}: {len(a.tasks):,} tasks, {rows:,} rows, dimension {a.dimension:,}"
    yield _wrapped(f"Tasks, drawn {drawn}: {listing([task.name for task in a.tasks])}")
    if a.feature_names:
        yield _wrapped(f"Features: {listing(a.feature_names, most=6)}")
    yield _wrapped(
        f"Ranks: {_spread([task.rank for task in a.tasks])}. The rank cut-off is "
        f"{a.rank_tolerance:.1e} of the largest singular value (--rank-tolerance); the smallest "
        f"kept is {a.smallest_kept_singular_value:.1e}."
    )
    yield _wrapped("Target: " + _TARGETS[a.target].format(a.relative_residual))


def _rates(a: Analysis) -> Iterator[str]:
    def rate(gap: float) -> str:
        return f"1 − {gap:.7g}" + (f" = {1 - gap:.7g}" if gap >= 1e-6 else "")

    unseen = a.dimension - a.span
    where = "on the visible span" if unseen else "ρ"
    yield f"{f'Exact asymptotic rate {where}:':43} {rate(a.visible_gap)}"
    yield f"{'Classical Kaczmarz bound, at every step:':43} {rate(a.classical_gap)}"
    if unseen:
        yield _wrapped(
            f"No task sees {unseen:,} of the {a.dimension:,} directions, so the paper's ρ is 1. "
            f"They cause no forgetting, and all figures here are for the other {a.span:,}."
        )
    else:
        yield "Every direction is seen by some task: 0 are unseen."


def _curves(a: Analysis) -> Iterator[str]:
    def column(logs: list[float], errors: list[float] | None) -> list[str]:
        if errors is None:
            return [*map(number, logs)]
        bars = [f" ± {error:.1%}" if math.isfinite(error) else "" for error in errors]
        return [number(value) + bar for value, bar in zip(logs, bars, strict=True)]

    columns = [
        ["k", "", *(f"{k:,}" for k in a.horizons)],
        ["forgetting F", f"({a.method})", *column(a.log10_forgetting, a.relative_standard_error)],
        [
            "squared error",
            f"({a.squared_error_method})",
            *column(a.log10_squared_error, a.squared_error_relative_standard_error),
        ],
    ]
    widths = [max(map(len, cells)) + 3 for cells in columns]
    for row in zip(*columns, strict=True):
        yield "".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True))
    if a.trajectories:
        yield _wrapped(
            f"The exact curve costs too much here. Resampled values use {a.trajectories:,} paths "
            f"and seed {a.seed}; ± is one standard error. They can be too low if the loss cannot "
            "see the slowest direction."
        )
    if a.unresolved_forgetting or a.unresolved_squared_error:
        yield "Unresolved: under 1e-13 of its upper bound, where round-off hides the value."


def _landmarks(a: Analysis) -> Iterator[str]:
    if a.peak:
        height = number(a.peak.log10_forgetting)
        yield f"Forgetting peaks at {height} at k = {a.peak.horizon:,} ({a.peak.method})."
    if a.method == "exact" and a.grid and set(a.grid.log10_forgetting[1:]) == {-math.inf}:
        yield "Forgetting is exactly 0 at every horizon: no task disturbs the fit of another."
    else:
        yield _settling("Forgetting", a.forgetting_settles, a.tolerance)
    yield _settling("The squared error", a.squared_error_settles, a.tolerance)


def _settling(what: str, settles: Settling | None, tolerance: float) -> str:
    exact, by_bound = (settles.exact, settles.by_bound) if settles else (None, None)
    stays = f"{what} stays under {tolerance:g} from k ="
    if exact:
        bound = f"; the bound says {by_bound:,}" if by_bound and by_bound > exact else ""
        return f"{stays} {exact:,} (exact{bound})."
    if by_bound:
        return f"{stays} {by_bound:,} at the latest (from the bound, not exact)."
    return f"{what} is not known to stay under {tolerance:g} by k = 1e12."
