"""Carrying out a chosen run: from a problem to its curves, exact or resampled."""

from dataclasses import replace

import numpy as np

from spectral_forgetting.curve import Curve, Ints, Progress
from spectral_forgetting.laws.choice import MAX_MINUTES, Run, choose
from spectral_forgetting.learning.quantities import FORGETTING, OWN_LOSS, Quantities, Quantity
from spectral_forgetting.learning.ranks import EPS
from spectral_forgetting.simulation.blocks import Simulator, run_blocks
from spectral_forgetting.simulation.finite import FiniteChain
from spectral_forgetting.simulation.particles import ParticleSimulator
from spectral_forgetting.simulation.sequences import finite_simulator
from spectral_forgetting.theory.finite.problem import Problem
from spectral_forgetting.theory.finite.recheck import rechecked
from spectral_forgetting.theory.finite.solver import Request
from spectral_forgetting.theory.finite.spectral.noise import limit
from spectral_forgetting.theory.finite.zeros import fitted_by_every_task
from spectral_forgetting.theory.landmarks import Landmarks, find_landmarks
from spectral_forgetting.theory.values import Trace, Values

# One curve for each quantity, or for each task.
Found = dict[Quantity, list[Curve]]


def exact_run(problem: Problem, quantities: Quantities, horizons: Ints) -> Run:
    """The solver that reaches these horizons within the library's own limit."""
    run = choose(problem, Request(quantities, int(horizons[-1]), len(horizons)))
    if run.reach < horizons[-1]:
        raise ValueError(
            f"for these tasks the exact curve reaches k = {run.reach:,} within the limit of "
            f"about {MAX_MINUTES} minutes, and {horizons[-1]:,} was asked for; use shorter "
            'horizons, squared_error() or simulate(..., method="resampled") instead'
        )
    return run


def exact_trace(problem: Problem, run: Run, progress: Progress) -> Trace:
    """The run's quantities on the visible span, as rows × horizons."""
    assert run.solver is not None
    solver = problem.once(run.solver)
    solved = solver.trace(run.quantities, progress)
    is_forgetting = np.array([[q is FORGETTING] for q, _ in problem.rows(run.quantities)])

    is_fitted = np.zeros_like(is_forgetting)
    reads_w = [not quantity.looks_back for quantity, _ in problem.rows(run.quantities)]
    is_fitted[reads_w, 0] = fitted_by_every_task(problem, problem.readouts(run.quantities))

    def with_zeros(horizons: Ints) -> Values:
        if not is_forgetting.any():
            return solved(horizons).zero_where(is_fitted)
        known = is_fitted | (is_forgetting & problem.forgets_nothing(horizons))
        return solved(horizons).zero_where(known)

    trace: Trace = with_zeros
    if run.recheck or not solver.bounds_its_round_off:
        trace = rechecked(trace, solver, run.quantities)
    units = problem.log10_units(run.quantities)[:, None]

    def run_by_run(horizons: Ints) -> Values:
        parts = [trace(run) for run in problem.update.runs(horizons)]
        return Values.side_by_side(parts).times_ten_to(units)

    return run_by_run


def exact_curves(
    problem: Problem, run: Run, horizons: Ints, progress: Progress, plus: Values | None = None
) -> Found:
    """`plus` is added to each value before its error is judged."""
    assert run.solver is not None
    values = exact_trace(problem, run, progress)(horizons)
    if plus is not None:
        values += plus
    method = f"exact: {problem.why_zero(run.quantities) or run.solver.name}"
    rows = problem.rows(run.quantities)
    return _by_quantity(rows, [values[row].curve(horizons, method) for row in range(len(rows))])


def loss_increase(problem: Problem, horizons: Ints, progress: Progress) -> Curve:
    """F less the losses that its tasks had when they were learned, in random order."""
    run = exact_run(problem, (FORGETTING,), horizons)
    assert run.solver is not None
    if problem.update.is_exact_fit:  # each task is then left with its misfit
        misfit = sum(problem.probabilities[b.numbers] @ b.misfits for b in problem.tasks.batches)
        own = Values.of(misfit, 100 * EPS * misfit, problem.log10_loss_unit)
    else:
        own = exact_trace(problem, exact_run(problem, (OWN_LOSS,), horizons), progress)(horizons)[0]
    increase = exact_trace(problem, run, progress)(horizons)[0] + -own
    method = f"exact: {problem.why_zero(run.quantities) or run.solver.name}"
    return increase.zero_where(horizons == 1).signed_curve(horizons, method)


def landmarks_of(
    problem: Problem, run: Run, quantity: Quantity, tolerance: float, progress: Progress
) -> Landmarks:
    """The peak, and from when the curve stays near its limit, by a run that has any horizon."""
    trace = exact_trace(problem, replace(run, quantities=(quantity,)), progress)
    return find_landmarks(lambda horizons: trace(horizons)[0], tolerance, limit(problem, quantity))


def unseen_error(problem: Problem) -> Values:
    """The squared error outside the span, which no task changes."""
    start = problem.start
    return Values.of([start.hidden], 4 * EPS * np.sqrt(start.hidden), start.log10_size)


def resampled_curves(
    problem: Problem, run: Run, horizons: Ints, seed: int, progress: Progress
) -> Found:
    """F and the run's other quantities, from the same paths."""
    rows = problem.rows(run.quantities)

    def estimates(*, anchored: bool) -> list[Curve]:
        simulator = resampled_simulator(problem, run.quantities, anchored=anchored)
        tallies = run_blocks(simulator, "resampled", horizons, [seed], range(run.paths), progress)
        return [tally.estimate() for tally in tallies]

    found = estimates(anchored=False)
    found[0].log10[problem.forgets_nothing(horizons)] = -np.inf
    constants = np.concatenate([[0], *(b.constants for b in problem.readouts(run.quantities))])
    if constants.any() and not problem.tasks.disagree:
        # Rows that are never learned have labels, which paths without the identity cannot carry.
        anchored = estimates(anchored=True)
        found = [anchored[row] if constants[row] else found[row] for row in range(len(rows))]
    return _by_quantity(rows, found)


def resampled_simulator(
    problem: Problem, quantities: Quantities = (FORGETTING,), *, anchored: bool = False
) -> Simulator:
    """F is the first of the quantities."""
    chain = FiniteChain(
        problem.operator.steps,
        problem.probabilities,
        problem.start,
        problem.order,
        problem.readouts(quantities),
        problem.log10_units(quantities),
        anchored=anchored,
    )
    return ParticleSimulator(chain, resample=True)


def literal_simulator(problem: Problem) -> Simulator:
    steps, unit = problem.operator.steps, problem.tasks.unit
    return finite_simulator(steps, problem.probabilities, problem.start, problem.order, unit)


def _by_quantity(rows: list[tuple[Quantity, int]], curves: list[Curve]) -> Found:
    """With the tasks in the order of their numbers."""
    found: Found = {quantity: [] for quantity, _ in rows}
    for index in sorted(range(len(rows)), key=lambda index: rows[index][1]):
        found[rows[index][0]].append(curves[index])
    return found
