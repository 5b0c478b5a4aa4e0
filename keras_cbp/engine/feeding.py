"""Handing data to Keras's `fit`, `evaluate` and `predict`."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np

from keras_cbp.backends import adapter
from keras_cbp.data.batching.pairing import Batch, Pair
from keras_cbp.errors import InputError

_WEIGHTS_OF = {"labels": "weights", "labelled_labels": "labelled_weights"}
# Arguments of Keras's `fit` that would have no effect.
_INSTEAD = {
    "y": "Give the labels with the source: keras_cbp.pair((x, y), target).",
    "batch_size": "Give it to keras_cbp.pair.",
    "sample_weight": "Give class_weight, or draw classes equally: pair(..., balanced=True).",
    "validation_split": "Give validation_data.",
}


def refuse_ignored_arguments(data: Any, arguments: dict[str, Any]) -> None:
    if not isinstance(data, Pair):
        raise InputError(
            "fit takes both domains at once. Instead of fit(x, y), call "
            "fit(keras_cbp.pair((x, y), target_images)), or pair two folders."
        )
    for name, advice in _INSTEAD.items():
        if arguments.get(name) is not None:
            raise InputError(f"fit takes no {name} here. {advice}")
    if not arguments.get("shuffle", True):
        raise InputError("fit takes no shuffle here. The order follows from pair(..., seed=...).")


class TrainingBatches(keras.utils.PyDataset):
    """This host's part of a pair's batches, endlessly, from the step `start` onwards."""

    num_batches = None

    def __init__(self, pair: Pair, class_weights: np.ndarray | None = None) -> None:
        super().__init__()
        number, count = adapter().processes()
        share = pair.batch_size // count
        if distribution := keras.distribution.distribution():
            pair.devices = distribution.device_mesh.devices.size
        self._pair, self._part = pair, slice(number * share, (number + 1) * share)
        self._class_weights = class_weights
        self._batches: Iterator[Batch] = iter(())
        self.start = 0

    def __getitem__(self, index: int) -> Batch:
        # Keras reads in order, and starts over after peeking.
        if index == 0:
            self._batches = self._pair.batches(self.start, self._part)
        batch = next(self._batches)
        if (table := self._class_weights) is None:
            return batch
        return batch | {new: table[batch[key]] for key, new in _WEIGHTS_OF.items() if key in batch}


class StartAndStop(keras.callbacks.Callback):
    """Starts the batches at the model's step and stops at its total, even within an epoch.

    It must come after any callback that restores the model.
    """

    def __init__(self, batches: TrainingBatches) -> None:
        super().__init__()
        self._batches = batches
        self._left = 0

    def on_train_begin(self, logs: Any = None) -> None:
        self._batches.start = int(self.model.step.numpy())
        self._left = int(self.model.total_steps.numpy()) - self._batches.start
        self._game = self.model

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        # `self.model` would make JAX copy its state back at every step.
        self._left -= self._game.steps_per_execution
        if self._left <= 0:
            self._game.stop_training = True


class OrderedBatches(keras.utils.PyDataset):
    """The first `limit` batches of `one_pass()`, as often as Keras asks.

    Counting them takes a pass, which also refuses bad validation data before training starts.
    """

    def __init__(self, one_pass: Callable[[], Iterator[Any]], limit: int | None) -> None:
        super().__init__()
        self._one_pass, self._batches = one_pass, one_pass()
        self._count = sum(1 for _ in itertools.islice(self._batches, limit))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Any:
        if index == 0:
            self._batches = self._one_pass()
        examples, labels = next(self._batches)
        return (examples,) if labels is None else (examples, labels)
