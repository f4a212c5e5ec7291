"""The workflow's own jobs at ten times the trajectories, the horizons and the dimension."""

import contextlib
import io
import json
import runpy
import shutil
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


def _plan(config):
    return Plan(checked_config(config), WORKFLOW / "scripts")


def _run(script, *arguments):
    sys.argv = ["", *map(str, arguments)]
    with contextlib.redirect_stdout(io.StringIO()):
        runpy.run_path(str(script))


def _time_jobs(jobs, paths=None, repeats=2):
    """Seconds for these jobs, or scaled up from a sample of that many paths.

    The best of two leaves out the imports, which would flatter the larger sizes.
    """
    with TemporaryDirectory() as folder:
        file = f"{folder}/part.npz"
        if paths is None:
            return sum(
                seconds(_run, job.script, json.dumps(job.settings), file, repeats=repeats)
                for job in jobs
            )
        sample = json.dumps(jobs[0].settings | {"sizes": [paths]})
        total = sum(sum(job.settings["sizes"]) for job in jobs)
        return seconds(_run, jobs[0].script, sample, file, repeats=repeats) * total / paths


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


def _measure(config):
    """Seconds for one point of each sweep by each method, and the largest job's megabytes."""
    plan, literal = _plan(config), _plan(config | {"simulator": "literal"})
    points = [sweep.points[-1] for sweep in plan.sweeps.values()]
    wide = plan.config.dimension > PAPER.dimension
    sample = 1 if wide else plan.config.spike.trajectories // 50
    runs = {
        "reduced": [isolated(_time_jobs, point.parts) for point in points],
        "resampled": [isolated(_time_jobs, point.resampled_parts) for point in points],
        "literal": [isolated(_time_jobs, literal.sweeps["spike"].points[-1].parts, sample)],
    }
    others = [isolated(_time_jobs, plan.sweeps["richness"].sampled_rates[-1:], None, 1)]
    megabytes = max(peak for run in [*runs.values(), others] for _, peak in run)
    return {method: sum(time for time, _ in run) for method, run in runs.items()}, megabytes


def rows():
    base, megabytes = _measure({})
    yield Row("the paper's size: largest job", megabytes, "MB", at_most=500)
    for name, (config, work, literal_work) in CHANGES.items():
        times, megabytes = _measure(config)
        for method, time in times.items():
            allowed = NOISE * (literal_work if method == "literal" else work)
            yield Row(f"{name}: {method} time", time / base[method], "×", at_most=allowed)
        yield Row(f"{name}: largest job", megabytes, "MB", at_most=1000)

    point = _plan(MANY).sweeps["richness"].points[-1]
    peaks = [isolated(_time_jobs, jobs[:1])[1] for jobs in (point.parts, point.resampled_parts)]
    yield Row("100,000 trajectories: largest simulation job", max(peaks), "MB", at_most=1000)
    _, megabytes = isolated(_time_summary, MANY)
    yield Row("100,000 trajectories: the summary's job", megabytes, "MB", at_most=1000)
