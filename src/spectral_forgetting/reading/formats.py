"""Choosing the reader for a file, and naming the file in whatever goes wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spectral_forgetting.curve import Floats
from spectral_forgetting.reading import arrays, tables
from spectral_forgetting.reading.dataset import Dataset

_TABLES = (".csv", ".tsv", ".txt", ".tab", "")
_MATRICES: dict[str, Callable[[Path], Floats]] = {
    ".npy": arrays.read_npy,
    ".mtx": arrays.read_matrix_market,
    ".mm": arrays.read_matrix_market,
    ".mtx.gz": arrays.read_matrix_market,
}


def read_dataset(path: Path, layout: tables.Layout, rhs: Path | None) -> Dataset:
    with _naming(path):
        kind = _kind(path)
        if kind in _TABLES:
            dataset = tables.read_table(path, layout)
        elif layout.task or layout.y or layout.ignored:
            raise ValueError("only tables have named columns, so leave out the column options")
        elif kind == ".npz":
            dataset = arrays.read_npz(path)
        elif kind in _MATRICES:
            dataset = Dataset(arrays.as_matrix(_MATRICES[kind](path)))
        else:
            raise ValueError(f"cannot read {kind} files; save it as .csv, .tsv, .npz, .npy or .mtx")
        if not dataset.features.any():
            raise ValueError("every feature is 0, so the tasks see nothing")
        if rhs and dataset.y is not None:
            raise ValueError("it has a y of its own; leave out --rhs, or remove that y")
    if rhs:
        with _naming(rhs):
            read = _MATRICES.get(_kind(rhs))
            y = read(rhs) if read else tables.read_column(rhs, layout.decimal)
            dataset.y = arrays.one_per_row("y", y, len(dataset.features))
    return dataset


def _kind(path: Path) -> str:
    return ".mtx.gz" if path.name.lower().endswith(".mtx.gz") else path.suffix.lower()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        if not path.is_file():
            raise ValueError("there is no such file")
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
