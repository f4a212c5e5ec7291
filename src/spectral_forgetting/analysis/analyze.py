"""From a law to an analysis, in three stages that a command can print as they come."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spectral_forgetting.analysis.curves import CurveFinder, Stages
from spectral_forgetting.analysis.options import Options
from spectral_forgetting.analysis.result import Analysis, Floor, Inputs, Optimum, Rates, Task
from spectral_forgetting.curve import MAX_HORIZON, Progress, no_progress
from spectral_forgetting.laws.description import Description
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.laws.study import Study
from spectral_forgetting.text import listing, with_flags

# The study of each order, by the order's name.
Studies = dict[str, Study]


def analyze(law: FiniteLaw, horizons: ArrayLike | None = None, **options: Any) -> Analysis:
    """What `forgetting analyze` reports on a finite law. Print the result to read it.

    The options are `order`, `tolerance`, `minutes`, `trajectories` and `seed`, as for the command.
    A list of orders compares them.
    """
    if not isinstance(law, FiniteLaw):
        raise ValueError(f"analyze needs a FiniteLaw, got {law!r}; draw one with law.sample(count)")
    checked = Options.checked(horizons, **options)
    studies = studies_of(law, checked)
    return analysis_of(law, inputs_of(law, studies), studies, checked, lambda _: no_progress)


def studies_of(law: FiniteLaw, options: Options) -> Studies:
    studies = {}
    for order in options.orders:
        study = law.study(order)
        is_word = isinstance(order, str) and order.strip().isalpha()
        studies[order.strip().lower() if is_word else ",".join(map(str, study.order))] = study
    return studies


def analysis_of(
    law: FiniteLaw, inputs: Inputs, studies: Studies, options: Options, stage: Stages
) -> Analysis:
    finders = [CurveFinder(name, study, options, stage) for name, study in studies.items()]
    settled, horizons = max(finder.survey() for finder in finders), options.horizons
    if horizons is None:
        # Powers of 4 until the curves have settled, or as far as any of them reaches.
        powers = [min(4**n, MAX_HORIZON) for n in range(1, 21) if 4 ** (n - 1) < max(settled, 64)]
        furthest = max(finder.plan(powers[-1]) for finder in finders)
        horizons = np.array([power for power in powers if power <= max(furthest, 4)])
    first, *others = (finder.find(horizons, settled) for finder in finders)
    return Analysis(**dict(inputs), **dict(rates_of(law)), **dict(first), other_orders=others)


def inputs_of(law: FiniteLaw, studies: Studies) -> Inputs:
    origin, described = law.origin, law.describe()
    names = origin.task_names or [str(number) for number in range(len(described.rows))]
    columns = names, described.rows, described.ranks, described.probabilities
    tasks = [
        Task(name=name, rows=rows, rank=rank, probability=probability)
        for name, rows, rank, probability in zip(*columns, strict=True)
    ]
    residual = origin.relative_residual
    if described.fit:
        residual = described.fit.relative_residual
    notes = list(map(with_flags, origin.notes))
    for name, study in studies.items():
        if not name.isalpha():
            listed = listing([repr(names[int(number)]) for number in study.order])
            notes.append(f"The order {name} counts tasks from 0, and so repeats {listed}.")
    return Inputs(
        file=origin.file,
        tasks=tasks,
        feature_names=origin.feature_names,
        dimension=law.dimension,
        span=described.span,
        sampling=origin.sampling,
        rank_tolerance=described.rank_tolerance,
        smallest_kept_singular_value=described.smallest_kept_singular_value,
        target=origin.target or described.target,
        relative_residual=residual,
        log10_removed_floor=origin.log10_removed_floor,
        outputs=described.outputs,
        update=described.update,
        starts_at_zero=described.starts_at_zero,
        orders=list(studies),
        notes=notes,
        warnings=[*map(with_flags, origin.warnings), *_warnings(tasks, described, law.dimension)],
    )


def rates_of(law: FiniteLaw, progress: Progress = no_progress) -> Rates:
    gap, described, study = law.visible_gap(progress=progress), law.describe(), law.study()
    floor = optimum = None
    if described.target == "none fits":
        floor = Floor(
            log10_loss=study.limit("forgetting").log10[0],
            log10_squared_error=study.limit("squared_error").log10[0],
            log10_least_mean_loss=study.log10_least_mean_loss(),
        )
    if found := law.origin.optimum:
        optimum = Optimum(gap=found.gap, uniform_gap=found.uniform_gap, bound=found.bound)
    return Rates(
        visible_gap=gap,
        visible_gap_relative_error=law.visible_gap_error(),
        rho=law.rate(),
        classical_gap=described.classical_gap,
        floor=floor,
        optimum=optimum,
    )


def _warnings(tasks: list[Task], described: Description, dimension: int) -> Iterator[str]:
    full = [repr(task.name) for task in tasks if task.rank == dimension]
    if full and described.update == "exact fit":
        yield (
            f"Full-rank tasks, outside the paper's regime: {listing(full, 6)}. One of them erases "
            "all that came before; the numbers here remain valid."
        )
    yield from map(with_flags, described.doubts())
