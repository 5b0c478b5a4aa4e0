"""What a trained classifier says about a domain, and the files that record it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from keras_cbp.backbones.batches import Runner, Through, sample
from keras_cbp.data.reading import tables
from keras_cbp.data.reading.domains import Domain
from keras_cbp.data.reading.images import Rows
from keras_cbp.methods.classifier import ClassifierGame
from keras_cbp.reports import scores
from keras_cbp.runs.folder import RunFolder
from keras_cbp.runs.training import Observer

_CURVE_SAMPLE = 1000
_AUDIT_SAMPLE = 50


@dataclass
class Guesses:
    classes: np.ndarray
    confidence: np.ndarray


def guess(game: ClassifierGame, rows: Rows, indices: np.ndarray | None = None) -> Guesses:
    batches = [(p.argmax(1), p.max(1)) for p, *_ in _inspector(game, rows).over(rows, indices)]
    return Guesses(*(np.concatenate(column) for column in zip(*batches, strict=True)))


def embed(game: ClassifierGame, rows: Rows, indices: np.ndarray) -> np.ndarray:
    return np.concatenate([outputs[1] for outputs in _inspector(game, rows).over(rows, indices)])


def _inspector(game: ClassifierGame, rows: Rows) -> Runner:
    if game.inspector is None:
        inspecting = Through(game, lambda model, inputs: model.inspect(inputs))
        game.inspector = Runner(inspecting, rows[np.zeros(1, int)].shape[1:])
    return game.inspector


def accuracy_curve(rows: Rows, labels: np.ndarray) -> Observer | None:
    """Scores a fixed sample, for the curves alone: nothing in training reads the result."""
    known = np.flatnonzero(labels >= 0)
    chosen = known[sample(len(known), _CURVE_SAMPLE)]

    def observe(game: Any, *_: Any) -> dict[str, float]:
        found = scores.accuracy(guess(game, rows, chosen).classes, labels[chosen])
        return {"target_accuracy": found or 0.0}

    return observe if len(chosen) else None


def write_predictions(path: Path, rows: Iterable[tuple[str, str, float]]) -> None:
    rounded = ((name, label, f"{confidence:.4f}") for name, label, confidence in rows)
    tables.write_rows(path, ("path", "prediction", "confidence"), rounded)


def record(folder: RunFolder, names: list[str], guesses: Guesses, classes: list[str]) -> None:
    rows = zip(names, (classes[i] for i in guesses.classes), guesses.confidence, strict=True)
    write_predictions(folder / "predictions.csv", sorted(rows))


def write_skipped(folder: RunFolder, domains: Iterable[Domain]) -> int:
    skipped = {path: reason for domain in domains for path, reason in domain.skipped.items()}
    if skipped:
        tables.write_rows(folder / "skipped.csv", ("path", "reason"), skipped.items())
    return len(skipped)


def write_audit(folder: RunFolder, target: Domain) -> None:
    """A random sample for the user to label. It shows no prediction, so as not to sway them."""
    if (folder / "audit.csv").exists():
        return
    rows = np.random.default_rng(1).permutation(len(target))[:_AUDIT_SAMPLE]
    paths = [target.names[row] for row in rows]
    if not all(Path(path).is_file() for path in paths):
        (folder / "audit").mkdir(exist_ok=True)
        paths = [f"audit/{number}.png" for number in range(len(rows))]
        for path, pixels in zip(paths, target.images[rows], strict=True):
            Image.fromarray(pixels).save(folder / path)
    tables.write_rows(folder / "audit.csv", ("path", "label"), ((path, "") for path in paths))
