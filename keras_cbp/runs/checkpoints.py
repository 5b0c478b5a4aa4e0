"""The whole training state in one file: weights, statistics, queues, optimisers and history.

Data order and randomness follow from the step, so they need no saving.
"""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp import storage
from keras_cbp.engine.game import Game
from keras_cbp.errors import InputError
from keras_cbp.layers import stored

History = list[dict[str, float]]


class State(list[np.ndarray]):
    """The values of a game's variables, with their names."""

    def __init__(self, game: Game) -> None:
        variables = game.named_variables()
        super().__init__(np.asarray(variable.numpy()) for variable in variables.values())
        self.names = list(variables)


def state_of(game: Game) -> State:
    return State(game)


def set_state(game: Game, values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(game.named_variables().values(), values, strict=True):
        variable.assign(value)


def save(path: Path, state: State, history: History) -> None:
    arrays: dict[str, Any] = dict(zip(state.names, state, strict=True))
    with storage.atomic(path) as partial:
        np.savez(partial, **arrays, history=json.dumps(history))


def restore(path: Path, game: Game) -> History:
    if not path.exists():
        return []
    try:
        with np.load(path, allow_pickle=False) as file:
            # The recipe has set the tuned settings.
            stored.load(game.named_variables(), file, but=game.tuned.values)
            return json.loads(str(file["history"]))
    except ValueError, KeyError, EOFError, zipfile.BadZipFile:
        raise InputError(f"The checkpoint {path} is damaged. Delete it to train anew.") from None
