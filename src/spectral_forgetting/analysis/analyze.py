"""From a law to an analysis, in three stages that a command can print as they come."""

from collections.abc import Iterator
from typing import Any
from unicodedata import normalize

from numpy.typing import ArrayLike

from spectral_forgetting.analysis.curves import CurveFinder, Options, Stages
from spectral_forgetting.analysis.result import Analysis, Findings, Inputs, Rates, Task
from spectral_forgetting.curve import Progress, no_progress
from spectral_forgetting.laws.description import Description
from spectral_forgetting.laws.finite import FiniteLaw
from spectral_forgetting.text import listing


def analyze(law: FiniteLaw, horizons: ArrayLike | None = None, **options: Any) -> Analysis:
    """What `forgetting analyze` reports on a finite law. Print the result to read it.

    The options are `tolerance`, `minutes`, `trajectories` and `seed`, as for the command.
    """
    if not isinstance(law, FiniteLaw):
        raise ValueError(f"analyze needs a FiniteLaw, got {law!r}; draw one with law.sample(count)")
    checked = Options.checked(horizons, **options)
    return analysis_of(law, inputs_of(law), checked, lambda _: no_progress)


def analysis_of(law: FiniteLaw, inputs: Inputs, options: Options, stage: Stages) -> Analysis:
    findings = Findings(tolerance=options.tolerance)
    if inputs.target != "none fits":
        findings = CurveFinder(law, options, stage).find()
    return Analysis(**dict(inputs), **dict(rates_of(law)), **dict(findings))


def inputs_of(law: FiniteLaw) -> Inputs:
    origin, described = law.origin, law.describe()
    names = origin.task_names or [str(number) for number in range(len(described.rows))]
    columns = names, described.rows, described.ranks, described.probabilities
    tasks = [
        Task(name=name, rows=rows, rank=rank, probability=probability)
        for name, rows, rank, probability in zip(*columns, strict=True)
    ]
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
        relative_residual=origin.relative_residual,
        notes=origin.notes,
        warnings=[*origin.warnings, *_warnings(tasks, described, law.dimension)],
    )


def rates_of(law: FiniteLaw, progress: Progress = no_progress) -> Rates:
    return Rates(
        visible_gap=law.visible_gap(progress=progress),
        visible_gap_relative_error=law.visible_gap_error(),
        rho=law.rate(),
        classical_gap=law.describe().classical_gap,
    )


def _warnings(tasks: list[Task], described: Description, dimension: int) -> Iterator[str]:
    if full := [repr(task.name) for task in tasks if task.rank == dimension]:
        yield (
            f"Full-rank tasks, outside the paper's regime: {listing(full, 6)}. One of them solves "
            "the whole problem; the numbers here remain valid."
        )
    if described.advised_rank_tolerance:
        yield (
            f"A tiny singular value, {described.smallest_kept_singular_value:.1e} of the largest, "
            "was kept and decides the answer. If it is only the rounding of the data, pass "
            f"--rank-tolerance {described.advised_rank_tolerance:g}."
        )
    spellings: dict[str, list[str]] = {}
    for task in tasks:
        plain = " ".join(normalize("NFKC", task.name).casefold().split()).rstrip(".")
        spellings.setdefault(plain, []).append(repr(task.name))
    if alike := [name for names in spellings.values() if len(names) > 1 for name in names]:
        yield f"These names look alike, but were taken for separate tasks: {listing(alike, 6)}."
