"""An analysis in plain words, with no more digits than are known."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tabulate import tabulate

from spectral_forgetting.curve import as_text
from spectral_forgetting.text import listing, printable

if TYPE_CHECKING:
    from spectral_forgetting.analysis.result import Findings, Inputs, Rates, Settling

_TARGETS = {
    "solution": "the shortest w that fits every task.",
    "least squares": "y was replaced by its least-squares fit, a move of {:.3g} of ‖y‖.",
    "random": "there is no y, so the curves are averages over a random unit target.",
    "none fits": "no w fits all the tasks: the least-squares residual is {:.3g} of ‖y‖. The theory "
    "of the curve needs a shared solution, so there is no curve. --fit-targets replaces y by its "
    "least-squares fit.",
}
_SAMPLING = {
    "uniform": "uniformly",
    "norm": "by squared Frobenius norm",
    "given": "with the given probabilities",
}
_HEADINGS = {"forgetting": "forgetting F", "squared_error": "squared error"}


def inputs(read: "Inputs") -> str:
    rows, ranks = sum(task.rows for task in read.tasks), [task.rank for task in read.tasks]
    spread = f"{min(ranks)}" if min(ranks) == max(ranks) else f"{min(ranks)} to {max(ranks)}"
    lines = [
        f"{printable(read.file)}: {len(read.tasks):,} tasks, {rows:,} rows, "
        f"dimension {read.dimension:,}",
        f"Tasks, drawn {_SAMPLING[read.sampling]}: {listing([task.name for task in read.tasks])}",
        f"Features: {listing(read.feature_names, most=6)}" if read.feature_names else "",
        *read.notes,
        f"Ranks: {spread}. The rank cut-off is {read.rank_tolerance:.1e} of the largest singular "
        f"value (--rank-tolerance); the smallest kept is {read.smallest_kept_singular_value:.1e}.",
        "Target: " + _TARGETS[read.target].format(read.relative_residual),
        *(f"Warning: {warning}" for warning in read.warnings),
    ]
    return _wrapped(lines)


def rates(read: "Inputs", found: "Rates") -> str:
    unseen, error = read.dimension - read.span, found.visible_gap_relative_error
    where = "on the visible span" if unseen else "ρ"
    rows = [
        [f"Exact asymptotic rate {where}:", _rate(found.visible_gap, error)],
        ["Classical Kaczmarz bound, at every step:", _rate(found.classical_gap, error)],
    ]
    remark = "Every direction is seen by some task: 0 are unseen."
    if unseen:
        remark = (
            f"No task sees {unseen:,} of the {read.dimension:,} directions, so the paper's ρ is 1. "
            f"They cause no forgetting, and all figures here are for the other {read.span:,}."
        )
    return f"{tabulate(rows, tablefmt='plain')}\n{_wrapped([remark])}"


def findings(found: "Findings") -> str:
    if not found.horizons:
        return ""
    table = "\n".join(filter(None, [_table(found), _wrapped(_caveats(found))]))
    return f"{table}\n\n{_wrapped(_landmarks(found))}"


def _wrapped(lines: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(96, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(wrapper.fill(printable(line)) for line in lines if line)


def _rate(gap: float, relative_error: float) -> str:
    if relative_error > 1e-7:
        digits = max(1, math.floor(-math.log10(relative_error)))
        return f"1 − about {gap:.{digits}g}"
    return f"1 − {gap:.7g} = {1 - gap:.7g}" if gap >= 1e-6 else f"1 − {gap:.7g}"


def _horizon(horizon: int, uncertainty: int) -> str:
    if not uncertainty:
        return f"k = {horizon:,}"
    doubtful_digits = min(len(str(2 * uncertainty)), len(str(horizon)) - 1)
    return f"about k = {round(horizon, -doubtful_digits):,}"


def _table(found: "Findings") -> str:
    columns = {"k": [f"{k:,}" for k in found.horizons]}
    for quantity, heading in _HEADINGS.items():
        prefix = "" if quantity == "forgetting" else f"{quantity}_"
        method = getattr(found, f"{prefix}method")
        bars = getattr(found, f"{prefix}relative_standard_error")
        cells = []
        for index, horizon in enumerate(found.horizons):
            cell = as_text(getattr(found, f"log10_{quantity}")[index])
            if horizon > found.reach.get(quantity, horizon):
                cell = "left out"
            elif bars and math.isfinite(bars[index]):
                mark = "*" if horizon in found.few_paths.get(quantity, []) else ""
                cell = f"{mark}{cell} ± {bars[index]:.1%}"
            cells.append(cell)
        columns[f"{heading}\n({method})"] = cells
    return tabulate(columns, "keys", "plain", disable_numparse=True, stralign="right")


def _caveats(found: "Findings") -> Iterator[str]:
    errors = [*(found.relative_error or []), *(found.squared_error_relative_error or [])]
    if (largest := max(filter(math.isfinite, errors), default=0)) > 1e-8:
        yield f"The exact values have an estimated relative error of at most {largest:.0e}."
    if found.trajectories:
        yield (
            f"Resampled values use {found.trajectories:,} paths and seed {found.seed}; ± is one "
            "standard error. They can be too low if the loss cannot see the slowest direction."
        )
    if any(set(few) & set(found.horizons) for few in found.few_paths.values()):
        yield "* A few paths carry this value, so it is probably too low; raise --trajectories."
    if any(
        horizon <= found.reach.get(quantity, horizon)
        for quantity in _HEADINGS
        for horizon in getattr(found, f"unresolved_{quantity}")
    ):
        yield "Unresolved: round-off hides the value, or no sampled path supports it."
    if found.minutes_needed:
        missing = [f"the {_HEADINGS[name]} past k = {k:,}" for name, k in found.reach.items()]
        missing.append("the exact peak and crossing of F")
        minutes = math.ceil(1.05 * found.minutes_needed)
        yield (
            f"Left out for lack of time: {'; '.join(missing)}. Pass --minutes {minutes} for the "
            "exact curves at every horizon."
        )


def _landmarks(found: "Findings") -> Iterator[str]:
    if peak := found.peak:
        height, place = as_text(peak.log10_forgetting), _horizon(peak.horizon, peak.uncertainty)
        yield f"Forgetting peaks at {height} at {place} ({peak.method})."
    if found.grid and set(found.grid.log10_forgetting) == {-math.inf}:
        yield "Forgetting is exactly 0 at every horizon: no task disturbs the fit of another."
    else:
        yield _settling("Forgetting", found.forgetting_settles, found.tolerance)
    yield _settling("The squared error", found.squared_error_settles, found.tolerance)


def _settling(what: str, settles: "Settling | None", tolerance: float) -> str:
    stays = f"stays under {tolerance:.10g}"
    if settles and settles.exact:
        source = "from the exact curve" if settles.uncertainty else "exact"
        if settles.by_bound and settles.by_bound > settles.exact + settles.uncertainty:
            source += f"; the bound says {_bound(settles.by_bound)}"
        return f"{what} {stays} from {_horizon(settles.exact, settles.uncertainty)} ({source})."
    if settles and settles.by_bound:
        latest = _bound(settles.by_bound)
        return f"{what} {stays} from k = {latest} at the latest (from the bound, not exact)."
    return f"{what} is not known to stay under {tolerance:.10g} by k = 1e12."


def _bound(horizon: int) -> str:
    """Rounded up to the seven digits that the gap is good for."""
    step = 10 ** max(len(str(horizon)) - 7, 0)
    return f"{math.ceil(horizon / step) * step:,}"
