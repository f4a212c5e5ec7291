"""A file of held-out rows, whose features, tasks and classes are matched by name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectral_forgetting.curve import Floats
from spectral_forgetting.reading.dataset import Dataset, Layout
from spectral_forgetting.reading.formats import naming
from spectral_forgetting.reading.readings import read_dataset
from spectral_forgetting.text import listing, plain_number


def read_held_out(
    path: Path, rhs: Path | None, layout: Layout, block_size: int | None, learned: Dataset
) -> list[tuple[Floats, Floats]]:
    """One pair (X, y) for each task of `learned`, which also gets the file's remarks."""
    test = read_dataset(path, replace(layout, top_is_header=learned.top_is_header), rhs)
    with naming(path):
        if test.y is None:
            raise ValueError("it has no y; give it a y column or array, or pass `test_rhs`")
        features, y = _features(test, learned), test.y
        if test.class_names and learned.class_names:
            y = np.zeros((len(y), len(learned.class_names)))
            y[:, _places("class", test.class_names, learned.class_names)] = test.y
        groups, names = test.groups(block_size), list(learned.groups(block_size))
        rows = dict(zip(_places("task", list(groups), names), groups.values(), strict=True))
        if missing := [repr(name) for place, name in enumerate(names) if place not in rows]:
            raise ValueError(f"it has no rows of the task {listing(missing)}; give each task some")
    learned.warnings += [f"{path.name}: {w}" for w in test.warnings if w not in learned.warnings]
    return [(features[rows[place]], y[rows[place]]) for place in range(len(names))]


def _features(test: Dataset, learned: Dataset) -> Floats:
    count, wanted = test.features.shape[1], learned.features.shape[1]
    if count != wanted:
        raise ValueError(f"it has {count:,} features, and the tasks have {wanted:,}; give the same")
    if not (test.feature_names and learned.feature_names):
        return test.features
    places = _places("feature", test.feature_names, learned.feature_names)
    return test.features[:, np.argsort(places)]


def _places(what: str, names: Sequence[str], known: Sequence[str]) -> list[int]:
    """Where each name stands among the known ones: as it is, or else in any case or spelling."""
    exactly = {name: place for place, name in enumerate(known)}
    loosely: dict[str, list[int]] = {}
    for name, place in exactly.items():
        loosely.setdefault(_loose(name), []).append(place)
    places: dict[int, str] = {}
    for name in names:
        found = [exactly[name]] if name in exactly else loosely.get(_loose(name), [])
        if len(found) != 1:
            raise ValueError(
                f"its {what} {listing([repr(name)])} is not among those that are learned: "
                f"{listing(known)}; rename it"
            )
        if found[0] in places:
            raise ValueError(f"it spells a {what} both {places[found[0]]!r} and {name!r}; use one")
        places[found[0]] = name
    return list(places)


def _loose(name: str) -> str:
    return plain_number(name) or name.casefold()
