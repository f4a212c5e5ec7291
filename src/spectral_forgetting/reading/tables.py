"""CSV and TSV files as people save them. Nothing is dropped or taken for a feature in silence."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median_high

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.reading.dataset import Dataset, require_size
from spectral_forgetting.reading.numbers import NumberReader, is_number

_SEPARATORS = "\t;,|"
_HEADER_WITHIN = 50
_INDEX_NAMES = {"#", "id", "idx", "index", "no", "nr", "row", "rowid", "sample"}
_TARGET_NAMES = {"class", "label", "response", "target"}
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """What the user said about the columns. With `labelled` off, a task column is optional."""

    task: str | None = None
    y: str | None = None
    ignored: Sequence[str] = ()
    decimal: str | None = None
    labelled: bool = True


def read_table(path: Path, layout: Layout) -> Dataset:
    task_name = (layout.task or "task").strip().casefold()
    separator, (header_line, header) = _find_header(path, task_name, layout)
    task, y, features = _assign_columns(header, header_line, task_name, layout)
    numeric = features if y is None else [*features, y]
    unnamed = [i for i, name in enumerate(header) if not name]
    width = max(i for i, name in enumerate(header) if name) + 1

    numbers, labels = NumberReader(layout.decimal, separator), []
    values: list[Floats] = []
    for line, cells in _rows(path, separator):
        if line < header_line and sum(map(is_number, cells)) >= max(len(numeric), 2):
            raise ValueError(f"line {line} holds data above the header; move the header to the top")
        if line <= header_line:
            continue
        if len(cells) < width or any(cells[len(header) :]):
            raise ValueError(
                f"line {line} is ragged: it has {len(cells)} cells and the header on line "
                f"{header_line} has {width}; give each row one cell per column"
            )
        for column in unnamed:
            if column < len(cells) and cells[column]:
                raise _unnamed_column(column, f"line {line} has {cells[column][:40]!r} there")
        if task is not None:
            if not cells[task]:
                raise ValueError(f"line {line}, column {header[task]!r}: missing task; name one")
            labels.append(cells[task])
        require_size(len(values) + 1, len(features))
        values.append(np.array([numbers.read(cells[i], line, header[i]) for i in numeric]))
    if not values:
        raise ValueError(f"there are no rows under the header on line {header_line}")
    numbers.finish()

    table, names = np.array(values), [header[i] for i in features]
    return Dataset(
        features=table[:, : len(features)],
        y=None if y is None else table[:, -1],
        labels=labels or None,
        feature_names=names,
        warnings=list(_doubts(table, names, has_y=y is not None)),
    )


def read_column(path: Path, decimal: str | None) -> Floats:
    """One number per line, with or without a heading."""
    numbers, values = NumberReader(decimal, "\t"), []
    for index, (line, cells) in enumerate(_rows(path, "\t")):
        text = " ".join(cells).strip()
        if index or is_number(text):
            values.append(numbers.read(text, line, "y"))
            require_size(len(values), 1)
    numbers.finish()
    return np.array(values)


def _rows(path: Path, separator: str) -> Iterator[Row]:
    """The rows that are not empty, with their line numbers."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
            for row in reader:
                if any(cells := [cell.strip() for cell in row]):
                    yield reader.line_num, cells
    except UnicodeDecodeError:
        raise ValueError("this is not UTF-8 text; save it as CSV in UTF-8") from None
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}; look for an unclosed quote") from None


def _find_header(path: Path, task_name: str, layout: Layout) -> tuple[str, Row]:
    """The fullest row that names the task column or, with none, the first full row."""

    def filled(row: Row) -> int:
        return sum(map(bool, row[1]))

    tops = {}
    for separator in _SEPARATORS:
        try:
            tops[separator] = list(islice(_rows(path, separator), _HEADER_WITHIN))
        except ValueError as error:  # under the wrong separator, a wide row is one huge cell
            failure = error
    if not tops:
        raise failure
    if not any(tops.values()):
        raise ValueError("the file is empty")

    named = [
        (separator, row)
        for separator, rows in tops.items()
        for row in rows
        if task_name in map(str.casefold, row[1])
    ]
    if named:
        return max(named, key=lambda found: filled(found[1]))
    if layout.labelled or layout.task:
        raise ValueError(
            f"no column is called {task_name!r} in the first {_HEADER_WITHIN} rows, split at "
            "commas, semicolons or tabs; name the tasks' column with --task-column, or pass "
            "--block-size N to group unlabelled rows (1 makes each row a task)"
        )

    widths = {s: median_high(map(filled, rows)) for s, rows in tops.items() if rows}
    separator = next((s for s, width in widths.items() if width > 1), "\t")
    enough = min(widths[separator], max(widths[separator] - 1, 2))  # an index may have no name
    line, header = next(row for row in tops[separator] if filled(row) >= enough)
    if all(is_number(cell) for cell in header if cell):
        raise ValueError(f"line {line} holds only numbers; put a header of column names above it")
    return separator, (line, header)


def _assign_columns(
    header: list[str], line: int, task_name: str, layout: Layout
) -> tuple[int | None, int | None, list[int]]:
    """The positions of the task column, of y and of the features."""
    columns = {name.casefold(): index for index, name in enumerate(header) if name}
    for name, count in Counter(name.casefold() for name in header if name).items():
        if count > 1:
            raise ValueError(f"line {line} names the column {name!r} {count} times; rename one")

    def named(option: str, name: str) -> int:
        if (key := name.strip().casefold()) not in columns:
            shown = ", ".join(map(repr, header[:8])) + ", …" * (len(header) > 8)
            raise ValueError(f"{option} {name!r} is not in the header on line {line}: {shown}")
        return columns[key]

    ignored = {named("--ignore-column", name) for name in layout.ignored}
    task = columns.get(task_name)
    y = named("--y-column", layout.y) if layout.y else columns.get("y")
    y = None if y in ignored or y == task else y
    features = [i for i in columns.values() if i not in {task, y, *ignored}]
    for index in features:
        if header[index].casefold().startswith("unnamed: "):
            raise _unnamed_column(index, f"line {line} calls it {header[index]!r}")
    if not features:
        raise ValueError(f"the header on line {line} has no feature columns; add at least one")
    return task, y, features


def _unnamed_column(index: int, evidence: str) -> ValueError:
    return ValueError(
        f"column {index + 1} is unnamed ({evidence}); if it is a row index, delete it or save "
        "with index=False, and if it is a feature, name it"
    )


def _doubts(table: Floats, names: list[str], *, has_y: bool) -> Iterator[str]:
    """Columns and rows that are numbers, but look like something other than features."""
    for name, column in zip(names, table.T, strict=False):
        whole = np.array_equal(column, column.round())
        if name.casefold() in _INDEX_NAMES and whole and len(set(column)) == len(column):
            raise ValueError(
                f"column {name!r} looks like a row index; leave it out with --ignore-column, "
                "or rename it if it is a feature"
            )
        if whole and len(column) > 4 and np.all(np.diff(column) == 1):
            yield f"Column {name!r} counts the rows, and was used as a feature (--ignore-column)."
        if not has_y and name.casefold() in _TARGET_NAMES:
            yield f"Column {name!r} was used as a feature; if it is y, pass --y-column."
    if (
        len(table) > 3
        and table[-1].any()
        and np.allclose(table[-1], table[:-1].sum(axis=0), atol=0)
    ):
        yield "The last row is the sum of the others, and was used as data; delete it if a total."
