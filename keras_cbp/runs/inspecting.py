"""What a game that was trained to classify says about a domain."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from keras_cbp.backbones.batches import FunctionModel, Runner
from keras_cbp.data.reading.images import Rows
from keras_cbp.deploy.predictions import Guesses
from keras_cbp.methods.classifier import ClassifierGame
from keras_cbp.reports import scores
from keras_cbp.runs.training import Observer
from keras_cbp.solvers.vectors import sample

_CURVE_SAMPLE = 1000


class Inspection(NamedTuple):
    probabilities: np.ndarray
    embedded: np.ndarray
    features: np.ndarray


def inspect(game: ClassifierGame, rows: Rows, indices: np.ndarray) -> Inspection:
    """For a sample: all of it is held in memory."""
    batches = _runner(game, rows).over(rows, indices)
    return Inspection(*map(np.concatenate, zip(*batches, strict=True)))


def guess(
    game: ClassifierGame,
    rows: Rows,
    indices: np.ndarray | None = None,
    calibrated: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Guesses:
    return Guesses.joined(
        [
            Guesses.of(calibrated(probabilities, features) if calibrated else probabilities)
            for probabilities, _, features in _runner(game, rows).over(rows, indices)
        ]
    )


def _runner(game: ClassifierGame, rows: Rows) -> Runner:
    if game.inspector is None:
        inspecting = FunctionModel(game, lambda model, inputs: model.inspect(inputs))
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
