"""The workflow's own jobs at ten times the trajectories, the horizons and the dimension."""

import contextlib
import io
import json
import runpy
import shutil
import statistics
import sys
from tempfile import TemporaryDirectory

from measure import Row, isolated, seconds

from spectral_forgetting.reproduction.config import Config
from spectral_forgetting.reproduction.config_files import checked_config
from spectral_forgetting.reproduction.launch import WORKFLOW
from spectral_forgetting.reproduction.plan import Plan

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
ROUNDS = {"reduced": 9, "resampled": 3, "literal": 3}


def _plan(config):
    return Plan(checked_config(config), WORKFLOW / "scripts")


def _run(script, *arguments):
    sys.argv = ["", *map(str, arguments)]
    with contextlib.redirect_stdout(io.StringIO()):
        runpy.run_path(str(script))


def _time_jobs(jobs, paths=None):
    """Seconds for these jobs, or scaled up from a sample of that many paths."""
    with TemporaryDirectory() as folder:
        file = f"{folder}/part.npz"
        if paths is None:
            return sum(seconds(_run, job.script, json.dumps(job.settings), file) for job in jobs)
        sample = json.dumps(jobs[0].settings | {"sizes": [paths]})
        total = sum(sum(job.settings["sizes"]) for job in jobs)
        return seconds(_run, jobs[0].script, sample, file) * total / paths


def _time_summary(config):
    """The richness summary, from copies of one job of each kind."""
    plan, made = _plan(config), {}
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        for job in plan.jobs["richness"]:
            if job.rule in made:
                shutil.copy(made[job.rule], job.path)
            else:
                _run(job.script, json.dumps(job.settings), job.path)
                made[job.rule] = job.path
        settings = json.dumps(plan.settings("richness"))
        return seconds(_run, WORKFLOW / "scripts/summarise.py", settings, "richness", "a", "b")


def _workload(config, method):
    """The last point of each sweep; for the literal simulator, a sample of the spike's."""
    plan = _plan(config | {"simulator": "literal"} if method == "literal" else config)
    spike, richness = (sweep.points[-1] for sweep in plan.sweeps.values())
    if method == "reduced":
        return spike.parts + richness.parts, None
    if method == "resampled":
        return spike.resampled_parts + richness.resampled_parts, None
    wide = plan.config.dimension > PAPER.dimension
    return spike.parts, 1 if wide else plan.config.spike.trajectories // 50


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
        peaks = [isolated(_time_jobs, _plan(config).sweeps["richness"].sampled_rates[-1:])[1]]
        for method in ROUNDS:
            ratio, megabytes = isolated(_slowdown, config, method)
            peaks.append(megabytes)
            allowed = NOISE * (literal_work if method == "literal" else work)
            yield Row(f"{name}: {method} time", ratio, "×", at_most=allowed)
        yield Row(f"{name}: largest job", max(peaks), "MB", at_most=1000)

    point = _plan(MANY).sweeps["richness"].points[-1]
    peaks = [isolated(_time_jobs, jobs[:1])[1] for jobs in (point.parts, point.resampled_parts)]
    yield Row("100,000 trajectories: largest simulation job", max(peaks), "MB", at_most=1000)
    _, megabytes = isolated(_time_summary, MANY)
    yield Row("100,000 trajectories: the summary's job", megabytes, "MB", at_most=1000)
