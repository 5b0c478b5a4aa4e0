"""What zero-shot learning reads: attributes per class, and the field's xlsa17 folders."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp.data import cache
from keras_cbp.data.reading import tables
from keras_cbp.data.reading.classes import Classes, name_key
from keras_cbp.data.reading.domains import Domain
from keras_cbp.errors import InputError

_NAME_COLUMNS = ("class", "class name", "label", "name")
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")


def read_attributes(file: Path) -> tuple[Classes, np.ndarray]:
    """A CSV file with a class name and then its numbers in each row. A header is optional."""
    rows = tables.read_rows(file, lambda cells: any(cells[1:]))
    if rows and _is_header(rows[0][1]):
        keys = [name_key(cell) for cell in rows[0][1]]
        at = next((keys.index(name) for name in _NAME_COLUMNS if name in keys), 0)
        rows = [
            (line, cells[at : at + 1] + cells[:at] + cells[at + 1 :]) for line, cells in rows[1:]
        ]
    if len(rows) < 2:
        raise InputError(f"{file} must have a row for each class: its name, then its numbers.")
    for _, cells in rows:
        while len(cells) > 1 and not cells[-1]:
            cells.pop()
    lengths = [len(cells) - 1 for _, cells in rows]
    usual = max(set(lengths), key=lambda length: (lengths.count(length), length))
    seen: set[str] = set()
    for line, (name, *cells) in rows:
        where = f"{file}, line {line}: '{name}'"
        if len(cells) != usual:
            raise InputError(f"{where} has {len(cells)} attributes, and the other classes {usual}.")
        if not name or name_key(name) in (*seen, "total"):
            raise InputError(f"{where} is not a new class name.")
        seen.add(name_key(name))
        for cell in cells:
            if not _NUMBER.fullmatch(cell):
                raise InputError(f"{where} has '{cell}' where a number belongs.")
    decimals = {mark for _, cells in rows for cell in cells[1:] for mark in ".," if mark in cell}
    if len(decimals) > 1:
        raise InputError(f"{file} has both '.' and ',' in its numbers. Use one decimal mark only.")
    values = [[float(cell.replace(",", ".")) for cell in cells[1:]] for _, cells in rows]
    return Classes(cells[0] for _, cells in rows), np.array(values, "float32")


def _is_header(cells: list[str]) -> bool:
    # Columns may be headed 0, 1, 2 and so on.
    is_named = not cells[0] or any(name_key(cell) in _NAME_COLUMNS for cell in cells)
    return is_named or not any(map(_NUMBER.fullmatch, cells[1:]))


@dataclass
class Benchmark:
    """`images` of both domains are feature vectors."""

    classes: Classes
    attributes: np.ndarray
    train: Domain
    test: Domain


def is_xlsa17(folder: Path) -> bool:
    return (folder / "att_splits.mat").exists() or (folder / "res101.mat").exists()


def read_xlsa17(folder: Path) -> Benchmark:
    """Train on `trainval_loc`, and test on `test_seen_loc` with `test_unseen_loc`."""
    splits = _mat(
        folder / "att_splits.mat",
        "att",
        "allclasses_names",
        "trainval_loc",
        "test_seen_loc",
        "test_unseen_loc",
    )
    content = _mat(folder / "res101.mat", "features", "labels")
    features, labels = content["features"].T, _from_one(content["labels"])
    train = _from_one(splits["trainval_loc"])
    test = np.concatenate([_from_one(splits[f"test_{kind}_loc"]) for kind in ("seen", "unseen")])
    classes = Classes(str(name[0]) for name in splits["allclasses_names"].ravel())
    if max(train.max(), test.max()) >= len(labels) or labels.max() >= len(classes):
        raise InputError(f"The two .mat files in {folder} belong to different data sets.")

    def domain(rows: np.ndarray) -> Domain:
        vectors = np.ascontiguousarray(features[rows], "float32")
        names = [f"{folder.absolute() / 'res101.mat'}[{row}]" for row in rows]
        return Domain(
            vectors, names, [cache.digest(vector.tobytes()) for vector in vectors], labels[rows]
        )

    return Benchmark(classes, splits["att"].T.astype("float32"), domain(train), domain(test))


def _from_one(numbers: np.ndarray) -> np.ndarray:
    return numbers.ravel().astype("int32") - 1


def _mat(file: Path, *names: str) -> dict[str, Any]:
    from scipy.io import loadmat, matlab

    if not file.is_file():
        raise InputError(
            f"{file} is missing. An xlsa17 folder holds res101.mat and att_splits.mat, from "
            "https://datasets.d2.mpi-inf.mpg.de/xian/xlsa17.zip."
        )
    try:
        content = loadmat(file, variable_names=names)
    except (ValueError, OSError, NotImplementedError, matlab.MatReadError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None
    for name in sorted(set(names) - content.keys()):
        raise InputError(f"{file} has no '{name}'.")
    return content
