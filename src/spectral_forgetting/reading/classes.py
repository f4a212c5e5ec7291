"""Labels that are classes, as one output of 0 or 1 for each."""

from dataclasses import replace

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.laws.inputs import MAX_OUTPUTS
from spectral_forgetting.reading.dataset import Dataset, require_size
from spectral_forgetting.text import listing, plain_number

WORDS_FOR_Y = "if y holds the names of classes, pass `classes`"


def with_classes(dataset: Dataset) -> Dataset:
    """Classes are sorted, by value if all are numbers. 1 and 1.0 are one class."""
    names = dataset.row_classes
    if names is None:
        if dataset.y is None:
            raise ValueError("`classes` needs a y: name it with `y_column`, or give `rhs`")
        names = _names_of(dataset.y)
    plain = {name: plain_number(name) for name in set(names)}
    if all(plain.values()):
        names = [str(plain[name]) for name in names]
        classes = sorted(set(names), key=float)
    else:
        classes = sorted(plain)
    if len(classes) > MAX_OUTPUTS:
        raise ValueError(
            f"y has {len(classes):,} classes, past the limit of {MAX_OUTPUTS:,}; if it is a "
            "measurement, leave out `classes`"
        )
    require_size(len(names), len(classes))

    places = {name: place for place, name in enumerate(classes)}
    y = np.eye(len(classes))[[places[name] for name in names]]
    notes = [*dataset.notes, f"y became one output of 0 or 1 for each class: {listing(classes)}."]
    warnings = list(dataset.warnings)
    if len(classes) > max(10, len(names) / 2):
        warnings.append("Most classes have one row; if y is a measurement, leave out `classes`.")
    return replace(dataset, y=y, class_names=classes, notes=notes, warnings=warnings)


def looks_like_classes(y: Floats) -> int:
    """How many, if y is three or more whole numbers that repeat as class numbers do; else 0."""
    if y.shape[1] > 1 or not np.array_equal(y, y.round()) or y.min() < 0:
        return 0
    values = np.unique(y)
    are_consecutive = values[0] <= 1 and values[-1] - values[0] == len(values) - 1
    most = len(y) - 1 if are_consecutive else len(y) // 2
    return len(values) if 3 <= len(values) <= min(most, MAX_OUTPUTS) else 0


def _names_of(y: Floats) -> list[str]:
    if y.shape[1] == 1:
        return [str(value) for value in y[:, 0]]
    if not (np.isin(y, [0, 1]).all() and np.all(y.sum(axis=1) == 1)):
        raise ValueError(f"`classes` needs one class for each row, and y has {y.shape[1]} columns")
    return [str(place) for place in y.argmax(axis=1)]
