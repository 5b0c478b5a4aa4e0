"""The whole training state in one file: weights, statistics, queues, optimisers and history.

Data order and randomness follow from the step, so they need no saving.
"""

import json
import zipfile
from pathlib import Path

import keras
import numpy as np

from keras_cbp import storage
from keras_cbp.engine.game import Game
from keras_cbp.errors import InputError

History = list[dict[str, float]]


def state_of(game: Game) -> list[np.ndarray]:
    return [np.asarray(variable.numpy()) for variable in _variables(game)]


def set_state(game: Game, values: list[np.ndarray]) -> None:
    for variable, value in zip(_variables(game), values, strict=True):
        variable.assign(value)


def save(path: Path, state: list[np.ndarray], history: History) -> None:
    with storage.atomic(path) as partial:
        np.savez(partial, *state, history=json.dumps(history))


def restore(path: Path, game: Game) -> History:
    if not path.exists():
        return []
    try:
        with np.load(path, allow_pickle=False) as file:
            stored = [file[f"arr_{index}"] for index in range(len(file) - 1)]
            variables = _variables(game)
            if len(stored) < len(variables):
                # Early files lack the vote's probe, which then learns anew.
                variables = [each for each in variables if each.name != "probe"]
            for variable, value in zip(variables, stored, strict=True):
                # The recipe has set these. A file from an earlier release may hold fewer.
                if variable is not game.tuned.values:
                    variable.assign(value)
            return json.loads(str(file["history"]))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"The checkpoint {path} is damaged. Delete it to train anew.") from None


def _variables(game: Game) -> list[keras.Variable]:
    return [*game.weights, *game.optimizer.variables]
