"""Running a model over many examples, in batches of one shape, while the next ones load."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_cbp.backbones import rewriting
from keras_cbp.backends import adapter
from keras_cbp.data import parallel
from keras_cbp.data.reading.images import Rows


def batch_size(example_shape: tuple[int, ...]) -> int:
    """A CPU gains nothing from more than about 16 photos at a time."""
    values = 3 * 10**7 if adapter().gpu() else 3 * 10**6
    return int(np.clip(values // math.prod(example_shape), 1, 256))


class Runner:
    """A compiled model of NumPy batches. Short batches are padded, so that it compiles once."""

    def __init__(self, model: keras.Model, example_shape: tuple[int, ...]) -> None:
        self._predict = adapter().predictor(model, rewriting.is_transformer(model))
        self.batch_size = batch_size(example_shape)

    def __call__(self, examples: np.ndarray) -> Any:
        count = len(examples)
        padding = np.zeros((self.batch_size - count, *examples.shape[1:]), examples.dtype)
        outputs = self._predict(np.concatenate([examples, padding]))
        return keras.tree.map_structure(lambda each: ops.convert_to_numpy(each)[:count], outputs)

    def over(self, rows: Rows, indices: np.ndarray | None = None) -> Iterator[Any]:
        chosen = np.arange(len(rows)) if indices is None else indices
        starts = range(0, len(chosen), self.batch_size)
        return map(self, parallel.ahead(lambda at: rows[chosen[at : at + self.batch_size]], starts))


class FunctionModel(keras.Model):
    """`function(model, inputs)` as a model that a `Runner` can compile."""

    def __init__(self, model: keras.Model, function: Callable[[keras.Model, Any], Any]) -> None:
        super().__init__(dtype="float32")
        self.model, self._function = model, function
        self.built = True

    def call(self, inputs: Any, training: bool = False) -> Any:
        return self._function(self.model, inputs)
