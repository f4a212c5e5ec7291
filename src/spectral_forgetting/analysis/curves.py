"""A finite law's curves and their landmarks, as far as a budget of time allows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from spectral_forgetting.analysis.result import Curves, Findings, Method, Peak, Settling
from spectral_forgetting.curve import (
    MAX_HORIZON,
    Curve,
    Estimate,
    Floats,
    Ints,
    Progress,
    checked_horizons,
    log_grid,
)
from spectral_forgetting.laws import inputs
from spectral_forgetting.laws.choice import Choice
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.laws.simulate import MAX_TRAJECTORIES
from spectral_forgetting.theory.finite.curves import Quantity
from spectral_forgetting.theory.landmarks import Landmarks, first_under

DEFAULT_MINUTES = 1
# For horizons that were asked for, exact values are worth the first wait, and any the second.
_PATIENT_MINUTES = 4, 20
# About how many horizons the searches for landmarks and the drawing look at.
_SEARCHED = 400
_QUANTITIES: tuple[Quantity, ...] = "forgetting", "squared_error"
# Starts a named stage of long work, and gives its progress callback.
Stages = Callable[[str], Progress]


@dataclass(frozen=True)
class Options:
    horizons: Ints | None
    tolerance: float
    minutes: float | None
    trajectories: int
    seed: int

    @classmethod
    def checked(
        cls,
        horizons: ArrayLike | None = None,
        tolerance: float = 1e-3,
        minutes: float | None = None,
        trajectories: int = 4000,
        seed: int = 0,
    ) -> Self:
        return cls(
            None if horizons is None else checked_horizons(horizons),
            inputs.number_between("tolerance", tolerance, 1e-300, 1e300),
            None if minutes is None else inputs.number_between("minutes", minutes, 1e-6, 1e6),
            inputs.whole_number("trajectories", trajectories, 8, MAX_TRAJECTORIES),
            inputs.checked_seed(seed)[0],
        )


class CurveFinder:
    """The table's horizons come first. The whole curve follows, if the time allows."""

    def __init__(self, law: FiniteLaw, options: Options, stage: Stages) -> None:
        self._law, self._study, self._options, self._stage = law, law.study(), options, stage
        self._minutes = options.minutes or DEFAULT_MINUTES  # what is left

    def find(self) -> Findings:
        horizons = self._options.horizons
        choices = {} if horizons is None else {q: self._for_asked(q, horizons) for q in _QUANTITIES}
        whole = self._whole_curves(choices)
        landmarks = {
            quantity: self._study.landmarks(
                quantity, self._options.tolerance, choice, self._progress(quantity)
            )
            for quantity, choice in whole.items()
        }
        settles = {q: self._settling(q, landmarks.get(q)) for q in _QUANTITIES}
        settled = max(each.exact or each.by_bound or MAX_HORIZON for each in settles.values())
        if horizons is None:
            horizons, choices = self._default_horizons(settled, whole)

        grid = np.union1d(horizons, log_grid(1, max(int(horizons[-1]), settled if whole else 1)))
        peak = _exact_peak(landmarks.get("forgetting"))
        grid = np.union1d(grid, [peak.horizon if peak else 1])
        table = self._curves(choices, horizons, grid, whole)
        drawn = table | {
            quantity: self._study.exact(quantity, grid, self._progress(quantity), choice)
            for quantity, choice in whole.items()
        }
        if "forgetting" not in whole:
            peak = self._largest(table.get("forgetting"))

        shown = self._at(horizons, table)
        sampled = {q: curve for q, curve in table.items() if isinstance(curve, Estimate)}
        return Findings(
            **dict(shown),
            method=_method(table.get("forgetting")),
            squared_error_method=_method(table.get("squared_error")),
            reach={q: choice.reach for q, choice in choices.items() if choice.reach < horizons[-1]},
            trajectories=self._options.trajectories if sampled else None,
            seed=self._options.seed if sampled else None,
            unresolved_forgetting=horizons[np.isnan(shown.log10_forgetting)].tolist(),
            unresolved_squared_error=horizons[np.isnan(shown.log10_squared_error)].tolist(),
            few_paths={q: e.horizons[e.few_paths].tolist() for q, e in sampled.items()},
            peak=peak,
            tolerance=self._options.tolerance,
            forgetting_settles=settles["forgetting"],
            squared_error_settles=settles["squared_error"],
            minutes_needed=None if "forgetting" in whole else self._whole("forgetting").minutes,
            grid=self._at(grid, drawn),
        )

    def _progress(self, quantity: Quantity) -> Progress:
        return self._stage(quantity.replace("_", " ").capitalize())

    def _whole(self, quantity: Quantity, minutes: float = math.inf) -> Choice:
        return self._study.choose(quantity, MAX_HORIZON, _SEARCHED, minutes)

    def _for_asked(self, quantity: Quantity, horizons: Ints) -> Choice:
        options, last = self._options, int(horizons[-1])
        for minutes in [options.minutes] if options.minutes else _PATIENT_MINUTES:
            choice = self._study.choose(
                quantity, last, len(horizons), minutes, options.trajectories
            )
            if choice.reach == last:
                break
        self._minutes -= choice.minutes
        return choice

    def _whole_curves(self, chosen: dict[Quantity, Choice]) -> dict[Quantity, Choice]:
        """The methods of those curves that can be had at every horizon."""
        whole: dict[Quantity, Choice] = {}
        for quantity in _QUANTITIES:
            # F can use all the time, since its solver then has the other curves for nothing.
            share = 1 if quantity == "forgetting" or whole else 2 / 3
            paid_for = [c for c in (*whole.values(), chosen.get(quantity)) if c and c.is_whole]
            choice = paid_for[0] if paid_for else self._whole(quantity, share * self._minutes)
            if paid_for or choice.reach == MAX_HORIZON:
                whole[quantity] = replace(choice, reach=MAX_HORIZON)
                self._minutes -= 0 if paid_for else choice.minutes
        return whole

    def _settling(self, quantity: Quantity, landmarks: Landmarks | None) -> Settling:
        def bound(horizon: int) -> float:
            return self._study.log10_bound(quantity, np.array([horizon]))[0]

        by_bound = first_under(bound, math.log10(self._options.tolerance))
        found = landmarks.settles if landmarks else None
        return Settling(
            exact=found.horizon if found else None,
            uncertainty=found.uncertainty if found else 0,
            by_bound=by_bound if by_bound <= MAX_HORIZON else None,
        )

    def _default_horizons(
        self, settled: int, whole: dict[Quantity, Choice]
    ) -> tuple[Ints, dict[Quantity, Choice]]:
        """Powers of 4 until the curves have settled, or as far as any of them reaches."""
        powers = [min(4**n, MAX_HORIZON) for n in range(1, 21) if 4 ** (n - 1) < max(settled, 64)]
        choices, missing = dict(whole), [q for q in _QUANTITIES if q not in whole]
        for quantity in missing:
            minutes, paths = self._minutes / len(missing), self._options.trajectories
            choices[quantity] = self._study.choose(
                quantity, powers[-1], len(powers), minutes, paths
            )
        furthest = max(choice.reach for choice in choices.values())
        return np.array([k for k in powers if k <= max(furthest, 4)]), choices

    def _curves(
        self,
        choices: dict[Quantity, Choice],
        horizons: Ints,
        grid: Ints,
        whole: dict[Quantity, Choice],
    ) -> dict[Quantity, Curve]:
        """Each curve at the horizons that it reaches, and at more to draw unless it is whole."""
        curves: dict[Quantity, Curve] = {}
        for quantity, choice in choices.items():
            reached = horizons[horizons <= choice.reach]
            if not len(reached):
                continue
            last, progress = int(reached[-1]), self._progress(quantity)
            if choice.solver is None:
                sparse = grid[np.unique(np.searchsorted(grid, log_grid(1, last, 3)))]
                paths, seed = self._options.trajectories, self._options.seed
                both = np.union1d(reached, sparse)
                curves |= self._study.resampled([quantity], both, paths, seed, progress)
                continue
            if quantity not in whole:
                # The recursion passes every horizon anyway, so the peak is sought among them all.
                reached = np.arange(1, last + 1) if quantity == "forgetting" else grid[grid <= last]
            curves[quantity] = self._study.exact(quantity, reached, progress, choice)
        return curves

    def _largest(self, forgetting: Curve | None) -> Peak | None:
        if forgetting is None or not np.isfinite(forgetting.log10).any():
            return None
        top, last = np.nanargmax(forgetting.log10), forgetting.horizons[-1:]
        horizon, height = forgetting.horizons[top], forgetting.log10[top]
        if isinstance(forgetting, Estimate):
            method = f"resampled: the largest of a few horizons up to k = {last[0]:,}"
        elif self._study.log10_bound("forgetting", last)[0] <= height:
            method = "exact"
        else:
            method = f"exact: the largest value up to k = {last[0]:,}"
        return Peak(horizon=horizon, log10_forgetting=height, method=method)

    def _at(self, horizons: Ints, curves: dict[Quantity, Curve]) -> Curves:
        fields: dict[str, Any] = {}
        for quantity in _QUANTITIES:
            curve, prefix = curves.get(quantity), "" if quantity == "forgetting" else f"{quantity}_"
            fields[f"log10_{quantity}"] = _column(curve, "log10", horizons)
            for name in ("relative_error", "relative_standard_error"):
                if getattr(curve, name, None) is not None:
                    fields[prefix + name] = _column(curve, name, horizons)
        return Curves(
            horizons=horizons.tolist(),
            log10_upper_bound=self._law.upper_bound(horizons, visible=True).log10.tolist(),
            log10_classical_bound=self._study.log10_classical_bound(horizons).tolist(),
            **fields,
        )


def _column(curve: Curve | None, name: str, horizons: Ints) -> list[float]:
    """One of a curve's arrays at these horizons, with NaN where it has none."""
    column: Floats = np.full(len(horizons), np.nan)
    if curve is not None:
        known = getattr(curve, name)[np.isin(curve.horizons, horizons)]
        column[np.isin(horizons, curve.horizons)] = known
    return column.tolist()


def _method(curve: Curve | None) -> Method:
    if curve is None:
        return "none"
    return "resampled" if isinstance(curve, Estimate) else "exact"


def _exact_peak(landmarks: Landmarks | None) -> Peak | None:
    if landmarks is None or landmarks.peak is None:
        return None
    return Peak(
        horizon=landmarks.peak.horizon,
        uncertainty=landmarks.peak.uncertainty,
        log10_forgetting=landmarks.log10_peak,
        method="exact",
    )
