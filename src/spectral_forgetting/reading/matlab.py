"""MATLAB files. A damaged one can crash SciPy's reader, so a child process turns it into an NPZ."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spectral_forgetting.reading.arrays import densified, read_npz, roles_of
from spectral_forgetting.reading.dataset import Dataset, require_size
from spectral_forgetting.text import shortened

# Enough for a matrix at the size limit. A file that lies about its shapes gets no more.
_MEMORY = 2_500_000_000
_REFUSED = 3
_DAMAGED = "this is not a whole MATLAB file; save it again with save -v7"


def read_matlab(path: Path) -> Dataset:
    with TemporaryDirectory() as folder:
        converted = Path(folder, "converted.npz")
        child = subprocess.run(
            [sys.executable, "-P", "-W", "ignore", "-m", __name__, path.absolute(), converted],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if child.returncode == _REFUSED:
            raise ValueError(child.stdout.strip())
        if child.returncode:
            raise ValueError(_DAMAGED)
        return read_npz(converted)


def _convert(source: str, target: str) -> None:
    from scipy.io import matlab

    if matlab.matfile_version(source)[0] == 2:
        raise ValueError("this is a MATLAB 7.3 file, which is not read; save it with save -v7")
    shapes = {name: shape for name, shape, _ in matlab.whosmat(source)}
    if list(shapes) == ["Problem"]:  # as the SuiteSparse collection has them
        problem = matlab.loadmat(source)["Problem"][0, 0]
        variables = {name: problem[name] for name in ("A", "b") if name in problem.dtype.names}
    else:
        wanted = list(roles_of(shapes).values())
        for name in wanted:
            require_size(int(np.prod(shapes[name][:1])), int(np.prod(shapes[name][1:])))
        loaded = matlab.loadmat(source, variable_names=wanted)
        # The others stay as empty arrays, so that the report names them as unused.
        variables = dict.fromkeys(shapes, np.zeros(0)) | {name: loaded[name] for name in wanted}
    arrays: dict[str, Any] = {name: _plain(name, value) for name, value in variables.items()}
    arrays.pop("file", None)  # np.savez keeps that name for itself
    np.savez(target, **arrays)


def _plain(name: str, value: Any) -> NDArray[Any]:
    array = value if isinstance(value, np.ndarray) else densified(value)
    if name.lower() == "task" and array.dtype.kind in "OU":
        return np.array([str(np.asarray(cell).item()).strip() for cell in array.ravel()])
    if name.lower() == "task" and array.dtype.kind == "f" and np.all(array == array.round()):
        return array.astype(int)
    if array.dtype.kind in "OV":
        raise ValueError(f"{shortened(name)} is a cell array or a struct; save it as a matrix")
    return array


if __name__ == "__main__":
    import resource

    with suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    try:
        _convert(*sys.argv[1:])
    except ValueError as error:
        message = shortened(str(error), 300)
        # Our own messages name a way out, and SciPy's do not.
        print(message if "; " in message else f"{_DAMAGED} ({message})")
        sys.exit(_REFUSED)
