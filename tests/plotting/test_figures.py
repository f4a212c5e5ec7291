import json
import runpy
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from checkouts import REFERENCE, ROOT

from spectral_forgetting.files import write_text
from spectral_forgetting.plotting import style
from spectral_forgetting.plotting.figures import FIGURES
from spectral_forgetting.reproduction.config_files import checked_config
from spectral_forgetting.reproduction.plan import Plan
from spectral_forgetting.reproduction.summarise import accuracy_summary, sweep_summary
from spectral_forgetting.reproduction.summary import SweepSummary

SHAPES = {
    "ten alphas": ({"alphas": [n / 9 for n in range(10)], "horizons": [2, 8, 30]}, {}),
    "one alpha and horizon": ({"alphas": [0.5], "horizons": [8]}, {"reservoirs": [10]}),
    "zero curves": ({"alphas": [1]}, {"angle_degrees": 0, "projectors": 0}),
    "below float64": ({"alphas": [0.2], "horizons": [4, 5000]}, {"horizons": [5000]}),
}


@pytest.fixture(params=SHAPES)
def results(request, tmp_path, monkeypatch):
    """Summaries of an unusual shape, from the workflow's own scripts run in this process."""
    spike, richness = SHAPES[request.param]
    few = {"trajectories": 8, "horizons": [4, 16]}
    config = {"dimension": 12, "rank": 3, "spike": few | spike, "richness": few | richness}
    config["resampled"] = {"trajectories": 4, "reservoirs": {"points": 1}}
    plan = Plan(checked_config(config), ROOT / "scripts")
    monkeypatch.chdir(tmp_path)
    for job in {job for jobs in plan.jobs.values() for job in jobs}:
        monkeypatch.setattr("sys.argv", ["", json.dumps(job.settings), str(job.path)])
        runpy.run_path(str(job.script))
    for name in plan.sweeps:
        write_text(Path(f"{name}.json"), sweep_summary(plan, name).to_json())
    write_text(Path("accuracy.json"), accuracy_summary(plan).to_json())
    return tmp_path


def drawn(name, results, file):
    figures = []
    style.save(lambda: figures.append(FIGURES[name](results)) or figures[0], [file])
    return figures[0]


def assert_legible(figure):
    """Legends lie on the page and off the plots, and every datum is inside its axes."""
    for legend in figure.legends:
        box = legend.get_window_extent()
        assert all(figure.bbox.padded(1).contains(*corner) for corner in box.corners())
        others = [*figure.axes, *(other for other in figure.legends if other is not legend)]
        assert not any(box.overlaps(other.get_window_extent()) for other in others)
    for axes in figure.axes:
        low, high = axes.get_ylim()
        for line in axes.lines:
            if line.get_transform() is axes.transData:
                values = np.array(line.get_ydata(), float)
                assert not np.any((values < low) | (values > high))


def test_unusual_shapes_stay_legible(results):
    for name in FIGURES:
        assert_legible(drawn(name, results, results / f"{name}.png"))


def test_panel_a_draws_the_summarys_numbers(results):
    [axes] = drawn("bound_tightness", results, results / "a.png").axes
    shown = {value for line in axes.lines for value in line.get_ydata()}
    for point in SweepSummary.read(results / "spike.json").points:
        wanted = point.log10_empirical + point.log10_exact + point.log10_upper_bound
        assert set(wanted) - {None} <= shown


def test_means_that_rest_on_a_few_paths_are_hollow(tmp_path):
    [axes] = drawn("bound_tightness", REFERENCE, tmp_path / "a.png").axes
    hollow = {y for x in axes.lines if x.get_markerfacecolor() == "white" for y in x.get_ydata()}
    assert hollow == {
        value
        for point in SweepSummary.read(REFERENCE / "spike.json").points
        for value, size in zip(point.log10_empirical, point.effective_sample_size, strict=True)
        if size < 10
    }


def test_pdfs_embed_truetype_and_ignore_the_users_style(tmp_path):
    first, second = tmp_path / "first.pdf", tmp_path / "second.pdf"
    drawn("figure1", REFERENCE, first)
    with matplotlib.rc_context({"font.size": 30, "pdf.fonttype": 3, "axes.grid": True}):
        drawn("figure1", REFERENCE, second)
    assert first.read_bytes() == second.read_bytes()
    assert b"/FontFile2" in first.read_bytes()
    assert b"/Type3" not in first.read_bytes()
