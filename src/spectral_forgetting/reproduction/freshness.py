"""Keeping the outputs that have fixed names up to date.

Their inputs may be old files from the cache, and code restored with `mv` looks old too, so file
times cannot tell what is stale. Each such job has a marker with its key, which is its input.
"""

import time
from collections.abc import Iterator
from pathlib import Path

from spectral_forgetting.files import write_text
from spectral_forgetting.reproduction.job import Job
from spectral_forgetting.reproduction.plan import Plan
from spectral_forgetting.reproduction.summary import Point, Summary


def marker(plan: Plan, name: str, *, figure: bool = False) -> Path:
    return plan.results / (f".{name}.figure.key" if figure else f".{name}.key")


def mark_outdated(plan: Plan) -> None:
    """Make each marker newer than its outputs, unless they were made from this plan."""
    for job, place, _ in _jobs(plan):
        if not _is_marked(job, place):
            # New content each time, since Snakemake also compares checksums.
            write_text(place, f"{job.key} {time.time_ns()}\n")


def outdated(plan: Plan) -> list[Path]:
    """The outputs that are missing, or were made from other settings or code."""
    return [
        output
        for job, place, output in _jobs(plan)
        if not (output.exists() and _is_marked(job, place))
        or output.stat().st_mtime < place.stat().st_mtime
    ]


def remove_switched_off(plan: Plan) -> None:
    """With the estimator off, its old outputs would stand stale among the new ones."""
    if "accuracy" not in plan.summaries:
        figures = [plan.figures_folder / f"estimator_accuracy.{kind}" for kind in ("pdf", "png")]
        for stale in [plan.results / "accuracy.json", *figures]:
            stale.unlink(missing_ok=True)


def _jobs(plan: Plan) -> Iterator[tuple[Job, Path, Path]]:
    """Each with its marker and one of its outputs."""
    for name, job in (plan.summaries | {"claims": plan.claims}).items():
        yield job, marker(plan, name), plan.results / f"{name}.json"
    for name, job in plan.figures.items():
        yield job, marker(plan, name, figure=True), plan.figures_folder / f"{name}.png"


def _is_marked(job: Job, place: Path) -> bool:
    try:
        if place.read_text(encoding="utf-8").split()[:1] != [job.key]:
            return False
        if "cached" not in job.settings:
            return True
        # A summary says itself what it was made from, even if it was copied here.
        summary = place.with_name(place.stem.lstrip(".") + ".json")
        return Summary[Point].read(summary).provenance.fingerprint == job.key
    except (OSError, ValueError):
        return False
