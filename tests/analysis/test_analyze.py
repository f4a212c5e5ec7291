import sys
from pathlib import Path

import numpy as np
import pytest
from checkouts import ROOT
from oracles import dense_levels, random_tasks

import spectral_forgetting
from spectral_forgetting import FiniteLaw
from spectral_forgetting.analysis import curves


def saved(features, **arrays):
    np.savez("tasks.npz", X=features, **arrays)
    return "tasks.npz"


def words(report):
    return " ".join(report.split())


def test_the_digits_peak_early_and_settle_long_before_the_bound(analyze):
    result = analyze.json(ROOT / "examples/digits/digits.csv", "--plot=digits.png")
    assert (result["format"], result["method"], result["span"], result["rho"]) == (
        1,
        "exact",
        50,
        1,
    )
    assert result["peak"]["horizon"] == 10
    assert 10 ** result["peak"]["log10_forgetting"] == pytest.approx(0.874, abs=5e-4)
    assert result["forgetting_settles"]["exact"] == pytest.approx(189_000, abs=500)
    assert result["forgetting_settles"]["by_bound"] > 1e6
    assert Path("digits.png").read_bytes().startswith(b"\x89PNG")


def test_norm_sampling_gives_kaczmarzs_rate_and_bound(analyze):
    matrix = random_tasks(0, 10, [25])[0] * np.arange(25)[:, None]  # the first row is zero
    result = analyze.json(saved(matrix), "--sampling=norm")
    shares = np.sum(matrix**2, axis=1) / np.sum(matrix**2)
    assert result["visible_gap"] == pytest.approx(1 - dense_levels(matrix[:, None], shares)[0])
    classical = np.linalg.svdvals(matrix)[-1] ** 2 / np.sum(matrix**2)
    assert result["classical_gap"] == pytest.approx(classical)


def test_peak_and_crossings_agree_with_a_full_scan(analyze):
    [matrix], horizons = random_tasks(0, 4, [6]), np.arange(1, 2000)
    result, law = analyze.json(saved(matrix), "--tolerance=1e-5"), FiniteLaw(matrix)
    forgetting, error = law.forgetting(horizons).values, law.squared_error(horizons).values
    assert result["peak"]["horizon"] == horizons[forgetting.argmax()]
    for name, curve in ("forgetting_settles", forgetting), ("squared_error_settles", error):
        assert result[name]["by_bound"] >= result[name]["exact"] == horizons[curve >= 1e-5][-1] + 1


def test_orthogonal_rows_forget_nothing_and_are_still_unsolved(analyze):
    file = saved(np.eye(5)[:4], y=[1, 1, 1, 1])
    result = analyze.json(file, "--horizons=4")
    assert result["log10_forgetting"] == [None]
    assert 10 ** result["log10_squared_error"][0] == pytest.approx(4 * 0.75**4)
    report = words(analyze.text(file, "--plot=zero.pdf"))
    assert "Forgetting is exactly 0" in report
    assert "No task sees 1 of the 5 directions" in report


def test_without_y_the_report_says_what_it_averages_over(analyze):
    assert "random unit target" in words(analyze.text(saved([[1, 0], [1, 1]])))


def test_tasks_that_no_w_fits_get_no_curve_until_y_is_fitted(analyze):
    matrix, y = np.array([[1, 0], [0, 1], [1, 1]]), [1, 1, 5]
    file = saved(matrix, y=y)
    result = analyze.json(file)
    assert (result["method"], result["log10_forgetting"]) == ("none", [])
    assert result["relative_residual"] == pytest.approx(1 / 3)
    assert "--fit-targets" in analyze.text(file)
    fitted = analyze.json(file, "--fit-targets", "--horizons=4")
    assert fitted["log10_forgetting"] == pytest.approx(
        FiniteLaw(matrix, [2, 2]).forgetting([4]).log10
    )


def test_full_rank_tasks_are_named(analyze):
    report = analyze.text(saved([[1, 0], [1, 1], [1, 2]], task=["whole", "whole", "part"]))
    assert "outside the paper's regime: 'whole'." in words(report)


def test_rounded_data_get_a_warning_and_a_way_out(analyze):
    low_rank = random_tasks(0, 3, [40])[0] @ random_tasks(1, 20, [3])[0]
    file = saved(low_rank.round(6))
    assert "--rank-tolerance" in analyze.json(file)["warnings"][0]
    cut = analyze.json(file, "--rank-tolerance=1e-4")
    assert (cut["span"], cut["warnings"]) == (3, [])
    assert cut["visible_gap"] == pytest.approx(FiniteLaw(low_rank).visible_gap(), rel=1e-4)


def test_a_wide_span_gets_its_whole_curve_by_default(analyze):
    file = saved(random_tasks(0, 80, [90])[0])
    result = analyze.json(file, "--block-size=30", "--plot=wide.png")
    assert (result["method"], result["peak"]["method"], result["reach"]) == ("exact", "exact", {})
    assert result["horizons"][-1] >= result["squared_error_settles"]["exact"]
    assert max(result["log10_forgetting"][-1], result["log10_squared_error"][-1]) < -3


def test_short_of_time_it_resamples_and_says_what_it_left_out(analyze):
    arguments = saved(random_tasks(0, 66, [160])[0]), "--block-size=2", "--trajectories=400"
    result = analyze.json(*arguments, "--minutes=0.008")
    assert (result["method"], result["squared_error_method"]) == ("resampled", "exact")
    assert result["squared_error_settles"]["exact"]
    reach = result["reach"]["forgetting"]
    assert result["unresolved_forgetting"] == [k for k in result["horizons"] if k > reach] != []
    exact = analyze.json(*arguments, "--horizons=4")
    ratio = 10 ** (result["log10_forgetting"][0] - exact["log10_forgetting"][0])
    assert (exact["method"], ratio) == ("exact", pytest.approx(1, abs=0.3))

    report = words(analyze.text(*arguments, "--minutes=0.008", "--plot=sampled.png"))
    for said in ("(resampled)", "left out", "Pass --minutes", "(from the bound, not exact)"):
        assert said in report


def test_with_no_time_at_all_it_still_answers(analyze):
    report = analyze.text(saved(random_tasks(0, 70, [80])[0]), "--minutes=1e-6", "--plot=a.png")
    assert "Exact asymptotic rate" in report
    assert "Pass --minutes" in words(report)


def test_a_wide_identity_reaches_any_horizon(analyze):
    result = analyze.json(saved(np.eye(65)), "--horizons=1e9")
    assert result["log10_squared_error"] == pytest.approx([1e9 * np.log10(64 / 65)], abs=1e-5)


def test_the_rates_are_printed_before_the_curves_are_begun(analyze, monkeypatch, capsys):
    printed = []
    monkeypatch.setattr(
        curves.CurveFinder,
        "_whole",
        lambda *_: sys.exit(printed.append(capsys.readouterr().out) or 0),
    )
    analyze.text(saved([[1, 0], [1, 1]]))
    assert "2 tasks" in printed[0]
    assert "1 − 0.25" in printed[0]


def test_the_library_gives_the_commands_report(analyze):
    lines = analyze.text(saved([[1, 0], [1, 1]])).splitlines()
    assert (
        str(spectral_forgetting.analyze(FiniteLaw([[1, 0], [1, 1]]))).splitlines()[2:] == lines[2:]
    )


@pytest.mark.parametrize(
    "option",
    [
        "--horizons=4,x",
        "--horizons=0",
        "--tolerance=0",
        "--rank-tolerance=1",
        "--plot=a.doc",
        "--fit-targets",
    ],
)
def test_a_bad_option_is_named(analyze, option):
    assert option.split("=")[0] in analyze.error(saved([[1, 0], [1, 1]]), option)
