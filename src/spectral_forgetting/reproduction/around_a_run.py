"""What the Snakefile does around a run: reading the settings, and the closing words."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spectral_forgetting.files import require_writable
from spectral_forgetting.reproduction import freshness
from spectral_forgetting.reproduction.claims.verdict import ClaimsTable
from spectral_forgetting.reproduction.command_line import CommandLine
from spectral_forgetting.reproduction.config_files import load_config
from spectral_forgetting.reproduction.plan import Plan
from spectral_forgetting.reproduction.runner import FAILED
from spectral_forgetting.text import printable

_SHOWN_FAILURES = 3


def plan_or_exit(
    home: Path, typed_in: Path, overlays: Sequence[Path], overrides: Mapping[str, Any]
) -> Plan:
    """Snakemake's own `overlays` and `overrides` count if none were typed, as with a profile."""
    # A run in another folder, as `forgetting reproduce` starts it, has its own config.yaml.
    base = Path("config.yaml")
    if Path.cwd().samefile(home) or not base.exists():
        base = home / "config" / "config.yaml"
    try:
        typed = CommandLine.read(sys.argv[1:], typed_in)
        config = load_config(
            [base, *(typed.overlays or overlays)], *(typed.overrides or [overrides])
        )
        for part in ("results", "figures", "logs"):
            require_writable(Path(config.output, part))
        plan = Plan(config)
        if not typed.wants_report:
            freshness.mark_outdated(plan)
        elif stale := freshness.outdated(plan):
            raise ValueError(
                f"{stale[0]} was not made from these settings and this code; run the same command "
                "without --report first"
            )
    except (OSError, ValueError) as error:
        sys.exit(f"Config error: {printable(str(error))}")
    for name, sweep in plan.sweeps.items():
        for warning in dict.fromkeys(text for point in sweep.points for text in point.law.warnings):
            print(f"Warning: sweep {name}: {printable(warning)}", file=sys.stderr)
    return plan


def closing_words(plan: Plan, outputs: Iterable[str]) -> Iterator[str]:
    """Where the things that were asked for are, and the tally of verdicts."""
    made = {Path(output) for output in outputs}
    figures = [plan.figures_folder / f"{name}.png" for name in plan.figures]
    if figures := [figure for figure in figures if figure in made]:
        yield "The figures, each also as a PDF:"
        yield from (f"  {printable(str(figure.absolute()))}" for figure in figures)
    if (claims := plan.results / "claims.md") in made:
        yield f"The verdicts are in {printable(str(claims.absolute()))}"
        yield ClaimsTable.read(claims.with_suffix(".json")).tally()


def failures(logs: Iterable[str], since: float) -> list[str]:
    """The causes, from the logs that this run wrote for jobs that did not finish."""
    found = []
    for log in map(Path, sorted(logs)):
        if log.exists() and log.stat().st_mtime >= since:
            lines = log.read_text(encoding="utf-8", errors="replace").splitlines() or ["a job"]
            unexplained = f"{FAILED}{printable(lines[0])}: it was stopped or crashed; see {log}"
            found.append(lines[-1] if lines[-1].startswith(FAILED) else unexplained)
    return list(dict.fromkeys(found))[:_SHOWN_FAILURES]
