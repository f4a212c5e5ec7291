"""NPY, NPZ and MatrixMarket files. Shapes are checked first, and no pickle is ever loaded."""

import math
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from numpy.lib import format as npy
from numpy.typing import NDArray

from spectral_forgetting.curve import Floats
from spectral_forgetting.laws.inputs import real_array
from spectral_forgetting.reading.dataset import MAX_FILE_ENTRIES, Dataset, require_size


def read_npy(path: Path) -> Floats:
    return real_array("the array", _read_array("the array", lambda: path.open("rb")))


def read_npz(path: Path) -> Dataset:
    try:
        with ZipFile(path) as archive:
            members = {Path(name).stem.lower(): name for name in archive.namelist()}
            if "x" not in members or len(members) < len(archive.namelist()):
                found = ", ".join(repr(Path(name).stem) for name in archive.namelist())
                raise ValueError(
                    f"it needs one array X, and may have y and task, but has {found or 'none'}; "
                    "save it with np.savez(file, X=…, y=…, task=…)"
                )
            arrays = {
                key: _read_array(key.replace("x", "X"), partial(archive.open, members.pop(key)))
                for key in ("x", "y", "task")
                if key in members
            }
    except (BadZipFile, zlib.error) as error:
        raise ValueError(f"this is not a whole NPZ file ({error}); save it again") from None

    features = as_matrix(real_array("X", arrays["x"]))
    dataset = Dataset(features)
    dataset.warnings += [
        f"The array {name!r} was not used: only X, y and task are." for name in members
    ]
    if "y" in arrays:
        dataset.y = one_per_row("y", real_array("y", arrays["y"]), len(features))
    if "task" in arrays:
        labels = one_per_row("task", arrays["task"], len(features))
        dataset.labels = labels.astype(str).tolist()
        for row, label in enumerate(dataset.labels):
            if not label or (labels.dtype.kind == "f" and label == "nan"):
                raise ValueError(f"task has a missing value at [{row}]; give each row a label")
    return dataset


def read_matrix_market(path: Path) -> Floats:
    from scipy.io import mminfo, mmread
    from scipy.sparse import issparse

    def parsed(read: Callable[[Path], Any]) -> Any:
        try:
            return read(path)
        except (ValueError, OverflowError, EOFError, RuntimeError) as error:
            raise ValueError(f"this is not a valid MatrixMarket file: {error}") from None

    rows, columns, entries, *_ = parsed(mminfo)
    require_size(rows, columns)
    if entries > MAX_FILE_ENTRIES:
        raise ValueError(
            f"it lists {entries:,} entries, past the size limit of {MAX_FILE_ENTRIES:,}"
        )
    matrix = parsed(partial(mmread, spmatrix=False))
    return real_array("the matrix", matrix.toarray() if issparse(matrix) else matrix)


def as_matrix(array: Floats) -> Floats:
    if array.ndim != 2 or array.size == 0:
        raise ValueError(
            f"the features must be a matrix of rows × columns, not shape {array.shape}"
        )
    return array


def one_per_row(name: str, array: NDArray[Any], rows: int) -> NDArray[Any]:
    if array.shape not in ((rows,), (rows, 1), (1, rows)):
        raise ValueError(f"{name} has shape {array.shape}; give one value for each of {rows} rows")
    return array.ravel()


def _read_array(name: str, opened: Callable[[], AbstractContextManager[IO[bytes]]]) -> NDArray[Any]:
    def parsed(read: Callable[[IO[bytes]], Any]) -> Any:
        try:
            with opened() as file:
                return read(file)
        except (ValueError, EOFError) as error:
            raise ValueError(
                f"{name} is not a whole NumPy array ({error}); save it again"
            ) from None

    def header(file: IO[bytes]) -> Any:
        first = npy.read_magic(file) == (1, 0)
        return (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)

    shape, _, dtype = parsed(header)
    if dtype.hasobject:
        raise ValueError(
            f"{name} holds pickled Python objects, which are never loaded; "
            "save it with .astype(float), or .astype(str) for task names"
        )
    require_size(math.prod(shape[:1]), math.prod(shape[1:]) * math.ceil(dtype.itemsize / 16))
    return parsed(partial(npy.read_array, allow_pickle=False))
