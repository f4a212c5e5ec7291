"""All the jobs that a config calls for."""

from pathlib import Path
from typing import Any

from spectral_forgetting.reproduction.config import Config
from spectral_forgetting.reproduction.job import Job, versions_of
from spectral_forgetting.reproduction.names import PAPER_FIGURES
from spectral_forgetting.reproduction.probe import ANY_LAW
from spectral_forgetting.reproduction.sources import PACKAGE, code_of, digests
from spectral_forgetting.reproduction.sweep import PAPER_SWEEPS
from spectral_forgetting.reproduction.sweep_plan import SweepPlan


class Plan:
    """Summaries, figures and the claims keep their files' names. All other jobs are cached."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.results, self.figures_folder, self.logs = (
            Path(config.output, part) for part in ("results", "figures", "logs")
        )
        self.sweeps = {
            name: SweepPlan(name, sweep, config) for name, sweep in config.all_sweeps().items()
        }
        self.summaries = {name: self._summary(sweep) for name, sweep in self.sweeps.items()}

        panels = dict(PAPER_FIGURES)
        panels |= {name: [(panel, name) for panel in "abc"] for name in config.sweeps}
        if config.resampled.trajectories:
            self.summaries["accuracy"] = self._accuracy()
            panels["estimator_accuracy"] = [("accuracy", "accuracy")]
        self.figures = {name: self._figure(name, shown) for name, shown in panels.items()}
        self.claims = self._claims()
        self.cached = {
            job.key: job for sweep in self.sweeps.values() for job in sweep.jobs.values()
        }

    def _summary(self, plan: SweepPlan) -> Job:
        sweep = plan.sweep
        described = {"name": plan.name, "law": sweep.law, "fixed": sweep.fixed}
        counts = {"trajectories": sweep.trajectories, "projectors": plan.projectors}
        settings = {
            "config": self.config.deciding(plan.name),
            "sweep": described | {"parameter": sweep.parameter} | counts,
            "points": [plan.described(point) for point in plan.points],
            "cached": list(plan.jobs),
        }
        return _job("summary", "reproduction.work.summarise", settings, f"sweep {plan.name}")

    def _accuracy(self) -> Job:
        """For every α, and for some values of L."""
        config = self.config
        points: list[dict[str, Any]] = []
        chosen: dict[str, list[Any]] = {
            "spike": config.spike.alphas,
            "richness": config.resampled_reservoirs,
        }
        for name, values in chosen.items():
            plan = self.sweeps[name]
            own = [point for point in plan.points if point.value in values]
            paths = config.resampled.trajectories
            plan.add_simulations("resampled", "simulate_resampled", own, paths)
            for point in own:
                exact = [share for share in point.theory if "exact_curves" in share[0]]
                points.append(plan.described(point) | point.simulations | {"theory": exact})
        shares = [
            share
            for point in points
            for share in point["theory"] + point["plain"]["shares"] + point["resampled"]["shares"]
        ]
        settings = {
            "config": config.deciding(*PAPER_SWEEPS, "resampled"),
            "points": points,
            "cached": list(dict.fromkeys(path for path, _ in shares)),
        }
        return _job("accuracy", "reproduction.work.accuracy", settings, "accuracy")

    def _figure(self, name: str, panels: list[tuple[str, str]]) -> Job:
        sweeps = list(dict.fromkeys(sweep for _, sweep in panels))
        code = code_of("reproduction.runner", "plotting.figures")
        versions = versions_of("matplotlib", "numpy")
        settings = {"panels": panels, "summaries": [self.summaries[sweep].key for sweep in sweeps]}
        inputs = self._paths(sweeps)
        about = f"figure {name}"
        return Job(
            name, "plotting.figures", settings, code, about, inputs=inputs, versions=versions
        )

    def _claims(self) -> Job:
        work = "reproduction.work.claims"
        templates = sorted((PACKAGE / "reproduction" / "claims").glob("*.jinja"))
        code = code_of("reproduction.runner", work, *ANY_LAW) | digests(templates)
        settings = {"summaries": [self.summaries[name].key for name in PAPER_SWEEPS]}
        return Job("claims", work, settings, code, "claims", inputs=self._paths([*PAPER_SWEEPS]))

    def _paths(self, names: list[str]) -> dict[str, str]:
        return {name: str(self.results / f"{name}.json") for name in names}


def _job(rule: str, work: str, settings: dict[str, Any], about: str) -> Job:
    return Job(rule, work, settings, code_of("reproduction.runner", work), about)
