"""The manual's examples run, and its tables keep up with the code."""

import doctest
import json
import re
import shlex
from collections import Counter
from importlib import import_module

import pytest
import typer
from checkouts import FORGETTING, REFERENCE, ROOT

from spectral_forgetting import cli
from spectral_forgetting.analysis.analyze import Analysis
from spectral_forgetting.analysis.scores import Scores
from spectral_forgetting.summaries.summary import SweepPoint
from spectral_forgetting.sweeps.config.settings import Config
from spectral_forgetting.sweeps.config.sweep import Sweep

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("README.md", "docs/*.md", "examples/*/README.md")
    for path in sorted(ROOT.glob(pattern))
}
MANUAL = "\n".join(PAGES.values())
PROGRAMS = {
    "snakemake": ["-m", "snakemake"],
    "forgetting": FORGETTING,
}


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


def run(checkout, command):
    program, *arguments = shlex.split(command)
    return checkout.python(*PROGRAMS[program], *arguments)


@pytest.mark.parametrize("page", [page for page in PAGES if ">>>" in PAGES[page]])
def test_python_examples_print_what_is_shown(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8").failed == 0


@pytest.mark.parametrize(
    "command", [line for line in "".join(blocks("sh")).splitlines() if not line.startswith("make")]
)
def test_commands_are_planned_or_run(fresh, command):
    """The workflow's own tests run each kind of job, so here its commands need only be planned."""
    if command.startswith("forgetting analyze"):
        assert "Floor: forgetting" in run(fresh, command)
    elif command.startswith("forgetting train"):
        assert "Average accuracy" in run(fresh, command)
    else:
        words = shlex.split(command)
        words.insert(words.index("--") if "--" in words else len(words), "--dry-run")
        assert "This was a dry-run" in run(fresh, shlex.join(words))


def test_the_sweeps_shown_are_the_gallerys():
    overlay = (ROOT / "examples/neighbours/sweeps.yaml").read_text(encoding="utf-8")
    in_the_readme, *in_the_gallery = blocks("yaml")
    assert in_the_readme in in_the_gallery
    assert overlay.endswith("sweeps:\n" + "\n".join(in_the_gallery))


def test_the_tutorials_accuracies_are_the_commands(train):
    rows = re.findall(r"\| (?:`(--.*)`|Nothing.*) \| ([\d.]+%) \|", PAGES["docs/analyze.md"])
    files = [ROOT / "examples/digits/train.csv", "--test", ROOT / "examples/digits/test.csv"]
    assert len(rows) == 4
    for flags, shown in rows:
        flags = [ROOT / flag if ".py:" in flag else flag for flag in flags.split()]
        assert f"Average accuracy: {shown}" in train.text(*map(str, files + flags), "--classes")


def test_the_tutorials_figure_can_be_drawn(fresh):
    (fresh.path / "examples/digits/all_digits.csv").write_text(
        "task,y,a,b\n" + "".join(f"{digit},{digit % 2},1,{digit}\n" for digit in range(10))
    )
    fresh.python("examples/digits/orders_and_ridge.py", "digits.png")
    assert fresh.read("digits.png").startswith(b"\x89PNG")


def test_each_limit_is_its_owners():
    rows = re.findall(r"\| ([\d,e]+) \| `([\w.]+)\.(\w+)` \|", PAGES["docs/limits.md"])
    assert len(rows) == PAGES["docs/limits.md"].count("` |\n")
    for value, module, name in rows:
        owned = getattr(import_module(f"spectral_forgetting.{module}"), name)
        assert float(value.replace(",", "")) == owned, name


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.split("\n")[0])
def test_transcripts_are_what_the_command_prints(fresh, block):
    command, shown = block.removeprefix("$ ").split("\n", 1)
    assert run(fresh, command) == shown


def test_make_targets_exist():
    named = set(re.findall(r"(?:`|^)make ([a-z-]+)", MANUAL, re.MULTILINE))
    assert named <= set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_rule_graph_has_the_workflows_rules(built):
    graph = built.python("-m", "snakemake", "--rulegraph", "mermaid-js")
    drawn = set(re.findall(r"\w+", blocks("mermaid")[0])) - {"flowchart", "LR"}
    assert drawn == set(re.findall(r"id\d+\[(\w+)\]", graph)) - {"all"}


def test_the_tally_is_the_references():
    claims = json.loads((REFERENCE / "claims.json").read_bytes())["claims"]
    count, text = Counter(claim["verdict"] for claim in claims), " ".join(MANUAL.split())
    assert f"{len(claims)} claims, {count['holds']} hold, " in text
    assert f"{count['holds with a correction']} hold with a [correction]" in text
    assert f"and {count['fails']} fail" in text


def test_every_key_field_and_option_is_in_the_reference():
    keys = []
    for name, value in Config().model_dump().items():
        keys += [f"{name}.{key}" for key in value] if value and isinstance(value, dict) else [name]
    commands = typer.main.get_command(cli.app).commands
    options = [option.opts[0] for name in ("analyze", "train") for option in commands[name].params]
    # The page has one row for the keys that each quantity repeats.
    any_quantity = re.compile(r"forgetting|mean_loss|squared_error|test_loss|task_losses(?=_)")
    fields = [any_quantity.sub("Q", name) for name in Analysis.model_fields]
    fields = [f"Q_{name}" if f"Q_{name}" in fields else name for name in fields]
    names = {
        "docs/configuration.md": keys,
        "docs/sweeps.md": [field.alias or name for name, field in Sweep.model_fields.items()],
        "docs/results.md": SweepPoint.model_fields,
        "docs/analyze.md": [*fields, *Scores.__annotations__, *options],
    }
    for page, wanted in names.items():
        assert [name for name in wanted if f"`{name}" not in PAGES[page]] == []
