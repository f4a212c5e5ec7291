from pathlib import Path

import pytest

from spectral_forgetting import FiniteLaw, load_tasks

CLEAN = "task,y,a,b,c\nleft,1.5,1,0.5,0\nleft,-2,0,0,-2\nright,3.25,2.25,1,0\n"
EXPECTED = FiniteLaw([[[1, 0.5, 0], [0, 0, -2]], [[2.25, 1, 0]]], target=[1, 1, 1])


def saved(text, name="tasks.csv"):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, []),
        (CLEAN.replace(",", "\t"), []),
        (CLEAN.replace(",", ";"), []),
        (CLEAN.replace(",", ";").replace(".", ","), []),
        (CLEAN.replace(",", ", "), []),
        (CLEAN.replace("1.5", '"1,5"').replace("0.5", '"0,5"').replace(".25", "25e-2"), []),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.upper(), []),
        (CLEAN.replace("2", "２"), []),
        ("# " + CLEAN, []),
        ("," + CLEAN.replace("\n", "\n7,")[:-2], []),
        ("Unnamed: 0," + CLEAN.replace("\n", "\n7,")[:-2], []),
        ('"",' + CLEAN.replace("\n", '\n"first",')[:-8], []),
        (CLEAN.replace(",1,", ",True,").replace(",0\n", ",FALSE\n"), []),
        (CLEAN.replace("\n", "\n\n,,,,\n"), []),
        (CLEAN.replace("\n", ",\n"), []),
        ("My tasks, 2026\n\n" + CLEAN, []),
        ("Task\n" + CLEAN, []),
        (CLEAN.replace("-", "−"), []),
        (CLEAN.replace("task,y", "domain,price"), ["--task-column=Domain", "--y-column=price"]),
        (CLEAN.replace("\n", ",note\n"), ["--ignore-column=note"]),
        ("y,a,b,c\n1.5,1,0.5,0\n-2,0,0,-2\n3.25,2.25,1,0", ["--block-size=2"]),
    ],
)
def test_tables_as_people_save_them_give_the_clean_result(analyze, text, options):
    result = analyze.json(saved(text), "--horizons=4,16", *options)
    assert result["log10_forgetting"] == pytest.approx(EXPECTED.forgetting([4, 16]).log10)
    assert result["warnings"] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5", ""), "line 2, column 'b': missing value"),
        (CLEAN.replace("3.25", "NA"), "line 4, column 'y': missing value"),
        (CLEAN.replace("right", ""), "line 4, column 'task': missing task"),
        (CLEAN.replace("\n", ",note\n"), "line 2, column 'note': 'note' is not a finite number"),
        (CLEAN.replace("0.5", "inf"), "line 2, column 'b': 'inf' is not a finite number"),
        (",task,a\n0.5,x,1\n1.5,y,2", "column 1 is unnamed"),
        ("task,,a\nx,0,1\ny,1,2", "column 2 is unnamed"),
        (CLEAN.replace("\nleft,-2", '\n"left,-2'), "line 3 has an unclosed quote"),
        ("NaN,1,2\n3,4,5", "line 1 mixes numbers and words"),
        ("task,a\nx,1+2j", "complex"),
        ("1 1:0.5 3:2\n-1 2:1 3:1", "LIBSVM"),
        ("index,task,a\n0,x,1\n1,y,2", "'index' looks like a row index"),
        (CLEAN.replace("0,0,-2", "0,-2"), "line 3 is ragged"),
        (CLEAN.replace("0.5", "0,5"), "line 2 is ragged"),
        (CLEAN.replace(",b,", ",A,"), "names the column 'a' 2 times"),
        (CLEAN.replace("task", "group"), "--task-column"),
        ("task;a;b\nx;1,234;2\ny;1;0", "could hold decimals or thousands"),
        ("task;a;b\nx;1,5;2.5", "both decimal marks"),
        ("task,a\n", "no rows under the header"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_place(analyze, text, message):
    error = analyze.error(saved(text))
    assert error.startswith("forgetting: tasks.csv: ")
    assert message in error


def test_decimal_settles_an_ambiguous_file(analyze):
    ambiguous = analyze.json(saved("task;a;b\nx;1,234;2\ny;1;0"), "--decimal=,")
    assert ambiguous == analyze.json(saved("task,a,b\nx,1.234,2\ny,1,0"))


def test_task_names_stay_text(analyze):
    names = ["01", "1", "NA", r"$\bad{$", "[red]x[/red]", "\x1b[2J", "猫"]
    rows = [f"{name},1,{slope}" for slope, name in enumerate(names)]
    file = saved("\n".join(["task,a,b", *rows]))
    assert [task["name"] for task in analyze.json(file)["tasks"]] == names
    report = analyze.text(file, "--plot=curves.svg")
    assert r"01, 1, NA, $\bad{$, [red]x[/red], \x1b[2J, 猫" in report
    assert r"$\bad{$" in Path("curves.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("task,a,b\nCafé,1,0\ncafe\u0301.,1,1", "names look alike"),
        ("task,a,b\nx,1,0\ny,1,1\nz,0,2\nTotal,2,3", "last row is the sum"),
        ("task,a,label\nx,1,0\ny,1,1", "if it is y, pass --y-column"),
    ],
)
def test_what_is_probably_a_slip_gets_a_warning(analyze, text, warning):
    assert warning in analyze.json(saved(text))["warnings"][0]
    with pytest.warns(UserWarning, match=warning.replace("--y-column", "`y_column`")):
        load_tasks("tasks.csv")
