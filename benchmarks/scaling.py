"""The workflow's own jobs at ten times the trajectories, the horizons and the dimension."""

import contextlib
import shutil
import statistics
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Row, isolated, seconds
from spectral_forgetting.sweeps.jobs.records import Compute
from spectral_forgetting.sweeps.planning.plan import Plan

from spectral_forgetting.sweeps.config.layers import checked_config
from spectral_forgetting.sweeps.config.settings import Config
from spectral_forgetting.sweeps.jobs import runner

PAPER = Config()
SWEEPS = {"spike": PAPER.spike, "richness": PAPER.richness}
SECTIONS = SWEEPS | {"resampled": PAPER.resampled}
# Each change, with how much it multiplies the work of a reduced and of a literal step (d²r).
CHANGES = {
    "10 × trajectories": (
        {name: {"trajectories": 10 * part.trajectories} for name, part in SECTIONS.items()},
        10,
        10,
    ),
    "10 × horizons": (
        {name: {"horizons": [10 * k for k in part.horizons]} for name, part in SWEEPS.items()},
        10,
        10,
    ),
    "10 × dimension and rank": ({"dimension": 1920, "rank": 480}, 1, 1000),
}
MANY = {name: {"trajectories": 100_000} for name in SECTIONS}
# Time ÷ work would be 1 or less on a silent machine with unlimited cache.
NOISE = 1.3
ROUNDS = {"reduced": 5, "resampled": 1, "literal": 1}


def _plan(config):
    return Plan(checked_config(config))


def _jobs(plan, name, role):
    """A job for each part of the sweep's last point."""
    sweep = plan.sweeps[name]
    point = sweep.parts[-1]
    if role == "resampled":
        compared = plan.summaries["accuracy"].work.points
        point = [each for each in compared if each.parameter == point.parameter][-1]
    parts = (
        point.theory[-1:] if role == "theory" else [part for [part] in getattr(point, role).parts]
    )
    jobs = {str(job.path): job for job in sweep.jobs}
    return [_with_only(jobs[file], jobs[file].work.runs[run]) for file, run in parts]


def _with_only(job, run):
    return replace(job, work=Compute(runs=[run]))


def _time_jobs(jobs, paths=None):
    """Seconds for these jobs, or scaled up from a sample of that many paths."""
    with TemporaryDirectory() as folder:
        outputs = [Path(folder, "part.npz")]
        if paths is None:
            return sum(seconds(runner.run, job, outputs) for job in jobs)
        runs = [run for job in jobs for run in job.work.runs]
        sample = _with_only(jobs[0], runs[0].model_copy(update={"sizes": [paths]}))
        return seconds(runner.run, sample, outputs) * sum(sum(run.sizes) for run in runs) / paths


def _time_summary(config):
    """The richness summary, from copies of one job of each kind."""
    plan, made = _plan(config), {}
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        for job in plan.sweeps["richness"].jobs:
            if job.rule in made:
                shutil.copy(made[job.rule], job.path)
            else:
                runner.run(job, [job.path])
                made[job.rule] = job.path
        return seconds(runner.run, plan.summaries["richness"], [Path("a"), Path("b")])


def _workload(config, method):
    """The spike's last point. The quick simulator adds that of the richness sweep."""
    if method == "reduced":
        plan = _plan(config)
        return _jobs(plan, "spike", "plain") + _jobs(plan, "richness", "plain"), None
    if method == "resampled":
        return _jobs(_plan(config), "spike", "resampled"), None
    plan = _plan(config | {"simulator": "literal"})
    wide = plan.config.dimension > PAPER.dimension
    return _jobs(plan, "spike", "plain"), 1 if wide else plan.config.spike.trajectories // 50


def _slowdown(config, method):
    """The median over rounds, each between two runs at the paper's size: machines drift."""
    small, large = _workload({}, method), _workload(config, method)
    _time_jobs(*small)  # so that imports do not flatter the larger size
    before, ratios = _time_jobs(*small), []
    for _ in range(ROUNDS[method]):
        time, after = _time_jobs(*large), _time_jobs(*small)
        ratios.append(2 * time / (before + after))
        before = after
    return statistics.median(ratios)


def rows():
    for name, (config, work, literal_work) in CHANGES.items():
        declared = max(job.megabytes for job in _plan(config).cached.values())
        peaks = [isolated(_time_jobs, _jobs(_plan(config), "richness", "theory"))[1]]
        for method in ROUNDS:
            ratio, megabytes = isolated(_slowdown, config, method)
            peaks.append(megabytes)
            allowed = NOISE * (literal_work if method == "literal" else work)
            yield Row(f"{name}: {method} time", ratio, "×", at_most=allowed)
        yield Row(f"{name}: largest job", max(peaks), "MB", at_most=min(1500, round(declared)))

    parts = [_jobs(_plan(MANY), "richness", role)[:1] for role in ("plain", "resampled")]
    peaks = [isolated(_time_jobs, jobs)[1] for jobs in parts]
    yield Row("100,000 trajectories: largest simulation job", max(peaks), "MB", at_most=1000)
    _, megabytes = isolated(_time_summary, MANY)
    yield Row("100,000 trajectories: the summary's job", megabytes, "MB", at_most=1000)
