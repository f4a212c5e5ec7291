"""What each release offered and stored keeps working. Its folder here is never edited."""

import csv
import json
import re
from pathlib import Path

import offer
import pytest
from checkouts import FORGETTING

from spectral_forgetting.reproduction.claims.verdict import ClaimsTable
from spectral_forgetting.reproduction.config_files import load_config
from spectral_forgetting.reproduction.summary import AccuracySummary, SweepSummary

RELEASE = Path(__file__).parent / "579616d"
OFFERED = json.loads((RELEASE / "offer.json").read_bytes())
RULES = """accuracy all bound_tightness bounds claims estimator_accuracy exact_curves figure1
rate_comparison sampled_rate simulate_resampled simulate_richness simulate_spike summary
task_richness""".split()  # noqa: SIM905
FIGURES = ["bound_tightness", "rate_comparison", "task_richness", "figure1", "estimator_accuracy"]
TARGETS = [f"figures/{name}.{kind}" for name in FIGURES for kind in ("pdf", "png")]
TARGETS += [f"results/{name}.{kind}" for name in ("spike", "richness") for kind in ("json", "csv")]
TARGETS += ["results/accuracy.json", *(f"results/claims.{kind}" for kind in ("json", "md", "html"))]


def stored(name):
    return json.loads((RELEASE / name).read_bytes())


def assert_contains(new, old, tolerance=0.0):
    """Keys may have been added, but all that was there is still there."""
    if isinstance(old, dict):
        for key in old:
            assert_contains(new[key], old[key], tolerance)
    elif isinstance(old, list):
        for new_entry, old_entry in zip(new, old, strict=True):
            assert_contains(new_entry, old_entry, tolerance)
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=tolerance, abs=tolerance)
    else:
        assert new == old


@pytest.mark.parametrize("name", OFFERED["library"])
def test_calls_that_worked_still_bind(name):
    old, new = OFFERED["library"][name], offer.library()[name]
    if old is None:
        return
    positional = [parameter for parameter in old if parameter["kind"] != "KEYWORD_ONLY"]
    assert new[: len(positional)] == positional
    defaults = {parameter["name"]: parameter["default"] for parameter in new}
    for parameter in old:
        assert defaults.pop(parameter["name"]) == parameter["default"]
    assert not any("_empty" in default for default in defaults.values())


def test_flags_and_config_keys_stay():
    assert set(OFFERED["flags"]) <= set(offer.flags())
    assert_contains(offer.config(), OFFERED["config"])


def test_seeds_give_the_released_numbers():
    assert_contains(offer.streams(), OFFERED["streams"], 1e-9)


def test_rules_and_targets_stay(finished):
    listed = re.findall(r"^\w+", finished.python("-m", "snakemake", "--list-rules"), re.MULTILINE)
    assert set(RULES) <= set(listed)
    assert finished.snakemake(*TARGETS) == {}


def test_stored_configs_open_whole():
    assert_contains(load_config([RELEASE / "config.yaml"], {}).model_dump(), OFFERED["config"])
    assert load_config([RELEASE / "literal.yaml"], {}).simulator == "literal"
    quick = load_config([RELEASE / "quick.yaml"], {})
    assert_contains(quick.model_dump(), stored("accuracy.json")["settings"])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("spike.json", SweepSummary),
        ("richness.json", SweepSummary),
        ("accuracy.json", AccuracySummary),
        ("claims.json", ClaimsTable),
    ],
)
def test_stored_results_open_whole(name, kind):
    assert_contains(json.loads(kind.read(RELEASE / name).to_json()), stored(name))


@pytest.mark.parametrize("name", ["spike", "richness", "accuracy"])
def test_the_stored_config_gives_the_stored_summaries(finished, name):
    old, new = stored(f"{name}.json"), finished.json(f"results/{name}.json")
    assert new.keys() >= old.keys()
    for key in ("format", "settings", "methods", "points"):
        assert_contains(new[key], old[key], 1e-8)


@pytest.mark.parametrize("name", ["spike.csv", "richness.csv"])
def test_tables_keep_their_columns_in_order(finished, name):
    old = next(csv.reader((RELEASE / name).read_text(encoding="utf-8").splitlines()))
    new = next(csv.reader(finished.read(f"results/{name}").decode().splitlines()))
    assert new[: len(old)] == old


def test_analyze_gives_the_stored_json(fresh):
    old = stored("analysis.json")
    arguments = ["analyze", RELEASE / "tasks.csv", "--horizons", "4,16,64", "--json"]
    new = json.loads(fresh.python(*FORGETTING, *arguments))
    assert new["grid"].keys() >= old.pop("grid").keys()
    assert_contains(new, old, 1e-9)
