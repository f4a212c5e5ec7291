"""The `forgetting` command. Heavy imports wait until a command needs them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from spectral_forgetting import __version__

if TYPE_CHECKING:
    from spectral_forgetting.analysis.curves import Stages
    from spectral_forgetting.curve import Ints, Progress

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)


class Sampling(StrEnum):
    uniform = "uniform"
    norm = "norm"


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (OSError, ValueError) as error:
        sys.exit(f"forgetting: {error}")


def _show_version(asked: bool) -> None:
    if asked:
        print("spectral-forgetting", __version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """How fast do linear tasks forget? Exact answers, and the figures of Xu and Ma (2026)."""


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def reproduce(
    context: typer.Context,
    folder: Annotated[Path, Argument(metavar="DIR", help="Where config.yaml and the outputs go.")],
) -> None:
    """Run the paper's workflow in DIR. Further arguments go to Snakemake."""
    from spectral_forgetting.files import write_text
    from spectral_forgetting.reproduction.launch import WORKFLOW, snakemake_command

    if str(folder).startswith("-") or folder.is_file():
        raise ValueError(f"{folder} is not a folder; use: forgetting reproduce DIR [arguments]")
    default, config = WORKFLOW / "config" / "config.yaml", folder / "config.yaml"
    if folder.resolve() == WORKFLOW.resolve():
        config = default
    elif not os.path.lexists(config):
        write_text(config, default.read_text(encoding="utf-8"))
    print(f"The settings are in {config}; edit them and run again.", file=sys.stderr, flush=True)
    os.execv(sys.executable, snakemake_command(folder, context.args))


@app.command()
def analyze(
    file: Annotated[Path, Argument(help="Tasks as CSV, TSV, NPZ, NPY or MatrixMarket.")],
    horizons: Annotated[str | None, Option(metavar="K,K,…", help="For example 4,16,64.")] = None,
    tolerance: Annotated[float, Option(help="Say when each curve stays under this.")] = 1e-3,
    sampling: Annotated[
        Sampling, Option(case_sensitive=False, help="norm: by squared Frobenius norm.")
    ] = Sampling.uniform,
    plot: Annotated[Path | None, Option(help="Draw the curves to a PNG, PDF or SVG.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print only JSON.")] = False,
    block_size: Annotated[int | None, Option(min=1, help="Rows per task, if unlabelled.")] = None,
    rhs: Annotated[Path | None, Option(help="A file with y, one value per row.")] = None,
    fit_targets: Annotated[
        bool, Option("--fit-targets", help="Replace y by its least-squares fit.")
    ] = False,
    rank_tolerance: Annotated[
        float | None, Option(help="Singular values under this share of the largest count as 0.")
    ] = None,
    task_column: Annotated[str | None, Option(help="The column of task names: task.")] = None,
    y_column: Annotated[str | None, Option(help="The column of targets: y.")] = None,
    ignore_column: Annotated[list[str] | None, Option(help="Not a feature; repeatable.")] = None,
    decimal: Annotated[str | None, Option(help="'.' or ',', where 1,234 is ambiguous.")] = None,
    minutes: Annotated[float | None, Option(help="About how long the curves may take.")] = None,
    trajectories: Annotated[int, Option(min=8, help="Paths, if resampling is needed.")] = 4000,
    seed: Annotated[int, Option(min=0, help="The seed of those paths.")] = 0,
) -> None:
    """Report how fast the tasks in FILE forget."""
    from threadpoolctl import threadpool_limits

    from spectral_forgetting.analysis import report
    from spectral_forgetting.analysis.analyze import analysis_of, inputs_of, rates_of
    from spectral_forgetting.analysis.curves import Options
    from spectral_forgetting.laws.inputs import number_between
    from spectral_forgetting.reading import formats, load, tables

    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"--plot {plot} must end in .png, .pdf or .svg")
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal must be '.' or ',', got {decimal!r}")
    if rank_tolerance is not None:
        number_between("--rank-tolerance", rank_tolerance, 1e-16, 0.5)
    number_between("--tolerance", tolerance, 1e-300, 1e300)
    asked = None if horizons is None else _horizons(horizons)
    options = Options.checked(asked, tolerance, minutes, trajectories, seed)
    layout = tables.Layout(task_column, y_column, ignore_column or (), decimal, block_size is None)

    def say(section: str) -> None:
        if not as_json:
            print(section, flush=True)

    # On a busy machine, BLAS threads make the many small products dozens of times slower.
    with threadpool_limits(1):
        with _progress_bar() as stage:
            stage("Reading")
            dataset = formats.read_dataset(file, layout, rhs)
            law = load.law_of(file.name, dataset, sampling, block_size, rank_tolerance, fit_targets)
            inputs = inputs_of(law)
        say(report.inputs(inputs) + "\n")
        with _progress_bar() as stage:
            rates = rates_of(law, stage("Rate"))
        say(report.rates(inputs, rates) + "\n")
        with _progress_bar() as stage:
            result = analysis_of(law, inputs, options, stage)
    print(result.model_dump_json(indent=1) if as_json else report.findings(result), flush=True)

    if plot:
        from spectral_forgetting.plotting import style, task_curves

        if (grid := result.grid) is None:
            raise ValueError(f"no w fits all the tasks, so {plot} was not drawn; try --fit-targets")
        try:
            style.save(lambda: task_curves.draw(result, grid), [plot])
        except OSError as error:
            sys.exit(f"forgetting: cannot write {plot} ({error.strerror}); choose another --plot")


def _horizons(text: str) -> "Ints":
    from spectral_forgetting.curve import checked_horizons
    from spectral_forgetting.reproduction.config import whole_number

    try:
        return checked_horizons([*map(whole_number, text.replace(",", " ").split())])
    except ValueError:
        raise ValueError(
            f"--horizons must be whole numbers from 1 to 1e12, like 4,16,1e3; got {text!r}"
        ) from None


@contextmanager
def _progress_bar() -> Iterator["Stages"]:
    """One line on a terminal, gone when the work is; nothing anywhere else."""
    from rich import console, progress

    bar = progress.Progress(
        *progress.Progress.get_default_columns(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )

    def stage(name: str) -> "Progress":
        for finished in bar.task_ids:
            bar.remove_task(finished)
        task = bar.add_task(name, total=None)
        return lambda done, total: bar.update(task, completed=done, total=total)

    with bar:
        yield stage
