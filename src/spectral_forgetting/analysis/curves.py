"""A finite law's curves in one order, and their landmarks, as far as a budget of time allows.

There are two jobs. F looks back at every task and costs most; the other curves need only wₖ.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spectral_forgetting.analysis.columns import SINGLE_CURVES, curves_at, method_of
from spectral_forgetting.analysis.options import Options
from spectral_forgetting.analysis.result import Findings, Peak, Settling
from spectral_forgetting.curve import (
    MAX_HORIZON,
    Curve,
    Estimate,
    Ints,
    Progress,
    ends_of_passes,
    log_grid,
)
from spectral_forgetting.laws.choice import Choice
from spectral_forgetting.laws.study import Found, Study
from spectral_forgetting.theory.finite.curves import FORGETTING, Quantities, Quantity
from spectral_forgetting.theory.landmarks import Landmarks, first_under

DEFAULT_MINUTES = 1
# By default, fewer paths are taken where the usual number would not reach this horizon.
_PATHS, _FEWER_PATHS, _WORTHWHILE_HORIZON = 4000, 400, 256
# Up to this many tasks, each one's loss is followed too.
FEW_TASKS = 30
# For horizons that were asked for, exact values are worth the first wait, and any the second.
_PATIENT_MINUTES = 4, 20
# About how many horizons the searches for landmarks and the drawing look at.
_SEARCHED, _DRAWN = 400, 120
# Starts a named stage of long work, and gives its progress callback.
Stages = Callable[[str], Progress]


class CurveFinder:
    """The table's horizons come first. The whole curve follows, if the time allows.

    Call `survey`, then `plan` unless horizons were asked for, and then `find`.
    """

    def __init__(self, name: str, study: Study, options: Options, stage: Stages) -> None:
        self._name, self._study, self._options, self._stage = name, study, options, stage
        self._share = 1 / len(options.orders)
        self._minutes = self._share * (options.minutes or DEFAULT_MINUTES)  # what is left
        self._paths = options.trajectories or _PATHS
        self._state: Quantities = ("mean_loss", "squared_error")
        if study.count <= FEW_TASKS:
            self._state += ("task_losses",)
        self._choices: dict[Quantities, Choice] = {}
        self._whole: dict[Quantities, Choice] = {}
        self._landmarks: dict[Quantity, Landmarks] = {}

    def survey(self) -> int:
        """Find the landmarks of the curves that can be had whole. Gives where all have settled."""
        if (horizons := self._options.horizons) is not None:
            self._choose(lambda job, _: self._for_asked(job, horizons))
        if self._study.order == "random":
            self._choose_whole()
        for job, choice in self._whole.items():
            for quantity in [quantity for quantity in job if quantity in SINGLE_CURVES]:
                self._landmarks[quantity] = self._study.landmarks(
                    quantity, self._options.tolerance, choice, self._progress(job)
                )
        guess = self._study.rough_settling(self._options.tolerance)
        settles = map(self._settling, SINGLE_CURVES)
        return max(each.exact or each.by_bound or guess for each in settles)

    def plan(self, last: int) -> int:
        """Spend what time is left on the other curves. Gives the furthest that any reaches."""

        def choose(job: Quantities, share: float) -> Choice:
            if job in self._whole:
                return self._whole[job]
            minutes = self._minutes * (1 if self._whole else share)
            count = 20 if self._study.order == "random" else _DRAWN
            return self._study.choose(job, last, count, minutes, self._paths)

        self._choose(choose)
        is_short = self._choices[FORGETTING].reach < min(last, _WORTHWHILE_HORIZON)
        if is_short and not self._options.trajectories:
            self._paths = _FEWER_PATHS
            self._choose(choose)
        return max(choice.reach for choice in self._choices.values())

    def find(self, horizons: Ints, settled: int) -> Findings:
        peak = _exact_peak(self._landmarks.get("forgetting"))
        grid = self._grid(horizons, settled if self._whole else 1, peak)
        table = self._curves(horizons, grid)
        drawn = dict(table)
        for job, choice in self._whole.items():
            drawn |= self._study.exact(job, grid, self._progress(job), choice)
        if FORGETTING not in self._whole:
            peak = self._largest(table.get("forgetting"))

        shown = curves_at(horizons, table, self._study)
        sampled = {q: c for q in SINGLE_CURVES for c in table.get(q, []) if isinstance(c, Estimate)}
        short = {job: c.reach for job, c in self._choices.items() if c.reach < horizons[-1]}
        return Findings(
            **dict(shown),
            order=self._name,
            gap_per_task=self._study.gap_per_task() if table else None,
            method=method_of(table.get("forgetting")),
            mean_loss_method=method_of(table.get("mean_loss")),
            squared_error_method=method_of(table.get("squared_error")),
            reach={q: reach for job, reach in short.items() for q in job if q in SINGLE_CURVES},
            trajectories=self._paths if sampled else None,
            seed=self._options.seed if sampled else None,
            unresolved_forgetting=horizons[np.isnan(shown.log10_forgetting)].tolist(),
            unresolved_mean_loss=horizons[np.isnan(shown.log10_mean_loss)].tolist(),
            unresolved_squared_error=horizons[np.isnan(shown.log10_squared_error)].tolist(),
            few_paths={q: e.horizons[e.few_paths].tolist() for q, e in sampled.items()},
            peak=peak,
            tolerance=self._options.tolerance,
            forgetting_settles=self._settling("forgetting"),
            mean_loss_settles=self._settling("mean_loss"),
            squared_error_settles=self._settling("squared_error"),
            minutes_needed=self._minutes_needed(int(horizons[-1]), bool(short)),
            grid=curves_at(grid, drawn, self._study),
        )

    def _progress(self, job: Quantities) -> Progress:
        return self._stage(f"{'Forgetting' if job == FORGETTING else 'Losses'}, {self._name}")

    def _choose(self, choose: Callable[[Quantities, float], Choice]) -> None:
        """`choose` takes a job and its share of the time. One path or one sample serves both."""
        is_random = self._study.order == "random"
        state = choose(self._state, 1 / 2 if is_random else 1)
        is_shared = not is_random or state.solver is None
        forgetting = state if is_shared else choose(FORGETTING, 1 / 2)
        self._choices = {self._state: state, FORGETTING: forgetting}

    def _for_asked(self, job: Quantities, horizons: Ints) -> Choice:
        options, last = self._options, int(horizons[-1])
        count = len(horizons) + (0 if self._study.order == "random" else _DRAWN)
        for minutes in [options.minutes] if options.minutes else _PATIENT_MINUTES:
            choice = self._study.choose(job, last, count, self._share * minutes, self._paths)
            if choice.reach == last:
                break
        self._minutes -= choice.minutes
        return choice

    def _choose_whole(self) -> None:
        """The methods of those curves that can be had at every horizon."""
        for job in FORGETTING, self._state:
            known = *self._whole.values(), self._choices.get(job)
            if paid_for := [choice for choice in known if choice and choice.is_whole]:
                self._whole[job] = replace(paid_for[0], reach=MAX_HORIZON)
                continue
            # F can use all the time, since its solver then has the other curves for nothing.
            share = 1 if job == FORGETTING or self._whole else 2 / 3
            choice = self._study.choose(job, MAX_HORIZON, _SEARCHED, share * self._minutes)
            if choice.reach == MAX_HORIZON:
                self._whole[job] = choice
                self._minutes -= choice.minutes

    def _minutes_needed(self, last: int, is_short: bool) -> float | None:
        if self._study.order == "random":
            if FORGETTING in self._whole:
                return None
            whole = self._study.choose(FORGETTING, MAX_HORIZON, _SEARCHED, math.inf)
            return whole.minutes / self._share
        paths = self._paths
        minutes = self._study.choose(self._state, last, _DRAWN, math.inf, paths).minutes
        return minutes / self._share if is_short and math.isfinite(minutes) else None

    def _settling(self, quantity: Quantity) -> Settling:
        def bound(horizon: int) -> float:
            return self._study.log10_bound(quantity, np.array([horizon]))[0]

        by_bound = MAX_HORIZON + 1
        if not math.isnan(bound(1)):
            by_bound = first_under(bound, math.log10(self._options.tolerance))
        landmarks = self._landmarks.get(quantity)
        found = landmarks.settles if landmarks else None
        return Settling(
            exact=found.horizon if found else None,
            uncertainty=found.uncertainty if found else 0,
            by_bound=by_bound if by_bound <= MAX_HORIZON else None,
        )

    def _grid(self, horizons: Ints, settled: int, peak: Peak | None) -> Ints:
        """The horizons to draw."""
        last, order = max(int(horizons[-1]), settled), self._study.order
        if order == "random":
            return np.union1d(log_grid(1, last), [*horizons, peak.horizon if peak else 1])
        length = self._study.pass_length
        steps, grid = np.arange(1, min(last, 2 * length, 2 * FEW_TASKS) + 1), log_grid(1, last, 6)
        return np.unique(np.r_[steps, grid[grid < length], ends_of_passes(grid, length)])

    def _curves(self, horizons: Ints, grid: Ints) -> Found:
        """Each curve at the horizons that it reaches, and at more to draw unless it is whole."""
        found: Found = {}
        for job, choice in self._choices.items():
            reached = horizons[horizons <= choice.reach]
            if not len(reached) or job[0] in found:
                continue
            last, progress = int(reached[-1]), self._progress(job)
            if choice.solver is None:
                places = np.searchsorted(grid, log_grid(1, last, 3), "right") - 1
                paths, seed = self._paths, self._options.seed
                both = np.union1d(reached, grid[places])
                found |= self._study.resampled(job, both, paths, seed, progress)
                continue
            if job == FORGETTING and job not in self._whole and self._study.order == "random":
                # The recursion passes every horizon anyway, so the peak is sought among them all.
                reached = np.arange(1, last + 1)
            elif job not in self._whole:
                reached = np.union1d(reached, grid[grid <= last])
            found |= self._study.exact(job, reached, progress, choice)
        return found

    def _largest(self, found: list[Curve] | None) -> Peak | None:
        if not found or not np.isfinite(found[0].log10).any():
            return None
        [forgetting] = found
        top, last = np.nanargmax(forgetting.log10), forgetting.horizons[-1:]
        horizon, height = forgetting.horizons[top], forgetting.log10[top]
        if len(forgetting.horizons) < last[0] or isinstance(forgetting, Estimate):
            method = f"{method_of(found)}: the largest of some horizons up to k = {last[0]:,}"
        elif self._study.log10_bound("forgetting", last)[0] <= height:
            method = "exact"
        else:
            method = f"exact: the largest value up to k = {last[0]:,}"
        return Peak(horizon=horizon, log10_forgetting=height, method=method)


def _exact_peak(landmarks: Landmarks | None) -> Peak | None:
    if landmarks is None or landmarks.peak is None:
        return None
    return Peak(
        horizon=landmarks.peak.horizon,
        uncertainty=landmarks.peak.uncertainty,
        log10_forgetting=landmarks.log10_peak,
        method="exact",
    )
