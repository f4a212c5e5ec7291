from pathlib import Path

import pytest


def saved(kind, body, name="a.mtx"):
    Path(name).write_text(f"%%MatrixMarket {kind}\n% a comment\n{body}")
    return name


REAL = "matrix coordinate real general"


@pytest.mark.parametrize(
    ("kind", "body", "gap"),
    [
        (REAL, "2 2 3\n1 1 1\n2 1 1\n2 2 1 ", 0.25),
        (REAL, "2 2 3\n1 1 +1\n2 1 +1.0e+0\n\n2 2 1\n\n", 0.25),
        (REAL, "2 2 3\n1 1 1 % a remark\n2 1 1\n2 2 1\n", 0.25),
        (REAL, "2 2 4\n1 1 1\n2 1 0.5\n2 1 0.5\n2 2 1\n", 0.25),
        ("MATRIX Array Float General", "2 2\n1\n1\n0\n1\n", 0.25),
        # The rows (2, 1) and (1, 2) meet at cos² = 16/25.
        ("matrix coordinate real symmetric", "2 2 3\n1 1 2\n2 1 1\n2 2 2\n", 0.18),
        ("matrix array integer symmetric", "2 2\n2\n1\n2\n", 0.18),
    ],
)
def test_what_other_programs_write_is_read(analyze, kind, body, gap):
    assert analyze.json(saved(kind, body), "--horizons=2")["visible_gap"] == pytest.approx(gap)


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        (REAL, "2 2 2\n1 1 1\n2 2 1.0D-02\n", "'1.0D-02'"),
        (REAL, "2 2 2\n1 1 1,5\n2 2 1\n", "'1,5'"),
        (REAL, "2 2 2\n1 1 1\n3 2 1\n", "entry 2 has no place in 2 × 2"),
        (REAL, "2 2 1\n0 1 1\n", "no place"),
        (REAL, "2 2 1\n1 1 1\n2 2 1\n", "declares 1 × 3 numbers, and it has 2 × 3"),
        (REAL, "2 2 1\n1 1 nan\n", "holds nan"),
        (REAL, "2 2 0\n", "every feature is 0"),
        ("matrix coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n", "both triangles"),
        ("matrix coordinate real symmetric", "2 3 1\n1 1 1\n", "is square, not 2 × 3"),
        ("matrix array real general", "2 2\n1\n1\n1\n", "declares 4 × 1 numbers, and it has 3 × 1"),
        ("matrix coordinate complex general", "1 1 1\n1 1 1 1\n", "complex; save the real"),
    ],
)
def test_what_would_be_misread_is_refused(analyze, kind, body, message):
    assert message in analyze.error(saved(kind, body))


@pytest.mark.parametrize(("layout", "body"), [("array", "2\n0\n1\n"), ("coordinate", "2 1\n2 1\n")])
def test_a_vector_file_gives_y(analyze, layout, body):
    matrix = saved(REAL, "2 2 3\n1 1 1\n2 1 1\n2 2 1\n")
    y = saved(f"vector {layout} real general", body, "b.mtx")
    result = analyze.json(matrix, "--rhs", y, "--horizons=2")
    assert 10 ** result["log10_forgetting"][0] == pytest.approx(1 / 16)
