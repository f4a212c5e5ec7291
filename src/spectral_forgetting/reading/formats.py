"""Choosing the reader for a file, and naming the file in whatever goes wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spectral_forgetting.reading import arrays, tables
from spectral_forgetting.reading.dataset import Dataset, as_matrix, per_row
from spectral_forgetting.reading.header import Layout
from spectral_forgetting.reading.matlab import read_matlab
from spectral_forgetting.reading.matrix_market import read_matrix_market
from spectral_forgetting.text import printable

_TABLES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", ".libsvm", ".svm", "")
_READERS: dict[str, Callable[[Path], Dataset]] = {
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".mat": read_matlab,
    **dict.fromkeys(
        [".mtx", ".mtx.gz", ".mtx.bz2", ".mm", ".mm.gz", ".mm.bz2"], read_matrix_market
    ),
}


def read_dataset(path: Path, layout: Layout, rhs: Path | None) -> Dataset:
    with _naming(path):
        kind = _kind(path)
        if kind in _TABLES:
            dataset = tables.read_table(path, layout)
        elif kind not in _READERS:
            raise ValueError(
                f"cannot read {kind} files; unpack it, or save it as .csv, .npz, .npy, .mtx or .mat"
            )
        elif layout.task or layout.y or layout.ignored:
            raise ValueError("only tables have named columns, so leave out the column options")
        else:
            dataset = _READERS[kind](path)
        if not as_matrix(dataset.features).any():
            raise ValueError("every feature is 0, so the tasks see nothing")
        if rhs and dataset.y is not None:
            raise ValueError("it has a y of its own; leave out `rhs`, or remove that y")
    if rhs:
        labels = read_columns(rhs, "y", len(dataset.features), layout.decimal)
        dataset.y = labels.features
        dataset.notes += labels.notes
        dataset.warnings += labels.warnings
    return dataset


def read_columns(path: Path, what: str, rows: int, decimal: str | None) -> Dataset:
    """A file that holds one vector of this length, or one for each output."""
    with _naming(path):
        read = _READERS.get(_kind(path))
        found = read(path) if read else tables.read_columns(path, decimal)
        return Dataset(
            per_row(what, found.features, rows),
            notes=[f"{path.name}: {note}" for note in found.notes],
            warnings=[f"{path.name}: {warning}" for warning in found.warnings],
        )


def _kind(path: Path) -> str:
    suffixes = [suffix.lower() for suffix in path.suffixes]
    is_packed = suffixes[-1:] in ([".gz"], [".bz2"])
    return "".join(suffixes[-2:] if is_packed else suffixes[-1:])


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        if not path.is_file():
            raise ValueError("there is no such file")
        yield
    except ValueError as error:
        raise ValueError(printable(f"{path}: {error}")) from None
