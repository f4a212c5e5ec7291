"""The cached jobs that a config calls for."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spectral_forgetting.reproduction import cache
from spectral_forgetting.reproduction.cache import Job
from spectral_forgetting.reproduction.config import Config, Richness, Spike
from spectral_forgetting.simulation.blocks import BLOCK_PATHS, block_sizes

# A point is split into parts of about this much work. Neither number depends on how many
# trajectories there are, so raising the count leaves the finished parts as they were.
PART_SECONDS = 20
MAX_PART_PATHS = 5000
MAX_JOBS = 20_000
# Quick sampled rates share a job of about this length: starting one costs as much as a rate.
RATE_SECONDS = 3

_EXACT = cache.EXACT_SOURCES + cache.sources("reproduction/families.py")
_SIMULATED = cache.SIMULATION_SOURCES + cache.sources("reproduction/families.py")
_SUMMARISED = _SIMULATED + cache.sources("reproduction/summary.py", "reproduction/summarise.py")


@dataclass(frozen=True)
class Point:
    """One law of a sweep. `label` is its α or its L."""

    label: dict[str, Any]
    parts: list[Job]
    resampled_parts: list[Job]


@dataclass(frozen=True)
class Sweep:
    settings: Spike | Richness
    points: list[Point]
    exact: Job
    bounds: Job
    sampled_rates: list[Job]  # each for a few consecutive points


class Plan:
    """`jobs[name]` lists what the summary results/<name>.json is made from."""

    def __init__(self, config: Config, scripts: Path) -> None:
        self.config, self._scripts = config, scripts
        self._parts = 0
        angle = {"angle_degrees": config.richness.angle_degrees}
        self.sweeps = {
            "spike": self._sweep("spike", config.spike, "alpha", config.spike.alphas, {}),
            "richness": self._sweep(
                "richness", config.richness, "reservoir", config.reservoirs, angle
            ),
        }
        self.jobs = {
            name: [sweep.exact, sweep.bounds, *sweep.sampled_rates]
            + [job for point in sweep.points for job in point.parts]
            for name, sweep in self.sweeps.items()
        }
        if config.resampled.trajectories:
            self.jobs["accuracy"] = [sweep.exact for sweep in self.sweeps.values()] + [
                job
                for sweep in self.sweeps.values()
                for point in sweep.points
                if point.resampled_parts
                for job in point.parts + point.resampled_parts
            ]

    def settings(self, name: str) -> dict[str, Any]:
        """The part of the config that decides a summary."""
        sections = {"spike", "richness", "resampled"} if name == "accuracy" else {name}
        return self.config.model_dump(include={"dimension", "rank", "simulator", *sections})

    def fingerprint(self, name: str) -> str:
        made_from = [job.key for job in self.jobs[name]]
        facts = [self.settings(name), made_from, version("spectral-forgetting")]
        return cache.fingerprint(facts, (self._scripts / "summarise.py", *_SUMMARISED))

    def _sweep(
        self,
        name: str,
        settings: Spike | Richness,
        swept: str,
        values: list[Any],
        fixed: dict[str, Any],
    ) -> Sweep:
        config = self.config
        shared = {"family": name, "dimension": config.dimension, "rank": config.rank, **fixed}
        laws = [shared | {swept: value} for value in values]
        resampled = values if name == "spike" else config.resampled_reservoirs
        seeded = [
            {"law": law, "seed": [settings.family_seed + index, settings.run_seed + index]}
            for index, law in enumerate(laws)
        ]
        points = []
        for value, point in zip(values, seeded, strict=True):
            run = point | {"horizons": settings.horizons}
            extra_paths = config.resampled.trajectories if value in resampled else 0
            points.append(
                Point(
                    label={swept: value},
                    parts=self._split(name, run, config.simulator, settings.trajectories),
                    resampled_parts=self._split("resampled", run, "resampled", extra_paths),
                )
            )
        curves = {"laws": laws, "horizons": settings.horizons}
        exact = Job("exact_curves", self._scripts / "exact_curves.py", curves, _EXACT)
        bounds = Job("bounds", self._scripts / "bounds.py", curves, _EXACT)
        rates = self._sampled_rates(seeded) if name == "richness" else []
        return Sweep(settings, points, exact, bounds, rates)

    def _split(self, section: str, run: dict[str, Any], method: str, paths: int) -> list[Job]:
        d, r, horizons = self.config.dimension, self.config.rank, run["horizons"]
        if method == "literal":
            seconds_per_path = horizons[-1] * (1e-4 + 2e-8 * d * r + 6e-11 * d * d * r)
            megabytes = 300 + 80e-6 * d * d
        else:
            seconds_per_path = 2e-7 * (horizons[-1] + sum(horizons))
            megabytes = 300 + 64e-6 * BLOCK_PATHS[method] * horizons[-1]
        part_paths = min(int(PART_SECONDS / seconds_per_path), MAX_PART_PATHS)
        blocks = max(1, part_paths // BLOCK_PATHS[method])

        sizes = block_sizes(method, paths)
        firsts = range(0, len(sizes), blocks)
        self._parts += len(firsts)
        if self._parts > MAX_JOBS:
            raise ValueError(
                f"{section}.trajectories is {paths:,}; at these sizes the run would pass the limit "
                f"of {MAX_JOBS:,} simulation jobs, so lower it or use fewer points"
            )
        return [
            Job(
                f"simulate_{section}",
                self._scripts / "simulate.py",
                run | {"method": method, "first_block": first, "sizes": part},
                _SIMULATED,
                seconds_per_path * sum(part),
                megabytes,
            )
            for first in firsts
            for part in [sizes[first : first + blocks]]
        ]

    def _sampled_rates(self, points: list[dict[str, Any]]) -> list[Job]:
        d, count = self.config.dimension, self.config.richness.projectors
        if not count:
            return []
        entries = count * self.config.rank * d
        seconds_each = 1e-8 * entries * d
        together = max(1, int(RATE_SECONDS / seconds_each))
        return [
            Job(
                "sampled_rate",
                self._scripts / "sampled_rate.py",
                {"points": points[first : first + together], "projectors": count},
                _EXACT,
                seconds=together * seconds_each,
                megabytes=300 + 24e-6 * entries + 120e-6 * d * d,
            )
            for first in range(0, len(points), together)
        ]
