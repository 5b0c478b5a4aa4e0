"""What a classifier says about images, and the file that holds it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp import storage
from keras_cbp.data.reading import tables
from keras_cbp.errors import InputError

UNFAMILIAR, UNSURE = "unfamiliar", "unsure"
_COLUMNS = ("path", "prediction", "confidence", "flag")


@dataclass
class Guesses:
    """Each image's most probable class, with that probability."""

    classes: np.ndarray
    confidence: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray) -> Guesses:
        return cls(probabilities.argmax(axis=1), probabilities.max(axis=1))

    @classmethod
    def joined(cls, parts: Sequence[Guesses]) -> Guesses:
        return cls(
            np.concatenate([part.classes for part in parts]),
            np.concatenate([part.confidence for part in parts]),
        )

    def __getitem__(self, rows: np.ndarray | slice) -> Guesses:
        return Guesses(self.classes[rows], self.confidence[rows])

    def flags(self, thresholds: Mapping[str, float] | None) -> np.ndarray:
        """By the `flags` of a model's description. A model that is not calibrated has none."""
        if not thresholds:
            return np.full(len(self.classes), "")
        below = [self.confidence < thresholds[f"{flag}_below"] for flag in (UNFAMILIAR, UNSURE)]
        return np.select(below, [UNFAMILIAR, UNSURE], "")


@dataclass
class Predictions:
    """What `predict` returns: one entry per readable image, in order.

    Attributes:
        paths: Each image's path, or its number if it was not given as a file.
        labels: The name of its predicted class.
        confidence: That class's probability.
        flags: "unfamiliar", "unsure" or "".
        classes: The model's classes.
        probabilities: A column for each of them, if `all_classes` was asked for.
    """

    paths: list[str]
    labels: list[str]
    confidence: np.ndarray
    flags: list[str]
    classes: list[str]
    probabilities: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        paths: list[str],
        guesses: Guesses,
        classes: list[str],
        thresholds: Mapping[str, float] | None,
    ) -> Predictions:
        labels = [classes[index] for index in guesses.classes]
        return cls(paths, labels, guesses.confidence, guesses.flags(thresholds).tolist(), classes)

    @classmethod
    def by_path(cls, paths: list[str], guesses: Guesses, *more: Any) -> Predictions:
        """As `of`, sorted."""
        order = sorted(range(len(paths)), key=paths.__getitem__)
        return cls.of([paths[row] for row in order], guesses[np.array(order)], *more)

    def __len__(self) -> int:
        return len(self.paths)

    def write(self, path: Path) -> None:
        more = [] if self.probabilities is None else [f"p({name})" for name in self.classes]
        tables.write_rows(path, [*_COLUMNS, *more], self._rows())

    def _rows(self) -> Iterator[list[str]]:
        for row, path in enumerate(self.paths):
            shares = () if self.probabilities is None else self.probabilities[row]
            confidence, *more = (f"{each:.4f}" for each in (self.confidence[row], *shares))
            yield [path, self.labels[row], confidence, self.flags[row], *more]


def require_replaceable(out: Path, overwrite: bool) -> None:
    """Earlier predictions may be replaced, but nothing of the user's that was named by mistake."""
    storage.require_ordinary(out)
    if out.is_dir():
        raise InputError(
            f"{out} is a folder. Give --out a file, such as {out / 'predictions.csv'}."
        )
    if out.exists() and out.stat().st_size and not overwrite and not _holds_predictions(out):
        raise InputError(f"{out} holds something else. Choose another --out, or give --overwrite.")


def _holds_predictions(file: Path) -> bool:
    with file.open("rb") as content:
        if not content.read(100).startswith(",".join(_COLUMNS[:3]).encode()):
            return False
    try:
        header, *rows = (cells for _, cells in tables.read_rows(file, lambda cells: True))
    except InputError:
        return False
    return (
        tuple(header[:4]) in (_COLUMNS, _COLUMNS[:3])
        and all(name.startswith("p(") for name in header[4:])
        and not any(any(cells[len(header) :]) for cells in rows)
    )
