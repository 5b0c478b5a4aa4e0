"""Handing a `Pair`'s batches to `fit`, from the model's own step onwards."""

from collections.abc import Iterator
from typing import Any

import keras

from keras_cbp.backends import adapter
from keras_cbp.data.batching.pairing import Batch, Pair


class Feed(keras.utils.PyDataset):
    num_batches = None

    def __init__(self, pair: Pair) -> None:
        super().__init__()
        number, count = adapter().processes()
        share = pair.batch_size // count
        self._pair, self._part = pair, slice(number * share, (number + 1) * share)
        self._batches: Iterator[Batch] = iter(())
        self.start = 0

    def __getitem__(self, index: int) -> Batch:
        # Keras reads in order, and starts over after peeking.
        if index == 0:
            self._batches = self._pair.batches(self.start, self._part)
        return next(self._batches)


class Pace(keras.callbacks.Callback):
    """Starts the feed at the model's step and stops at its total, even within an epoch.

    It must come after any callback that restores the model.
    """

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed
        self._left = 0

    def on_train_begin(self, logs: Any = None) -> None:
        self._feed.start = int(self.model.step.numpy())
        self._left = int(self.model.total_steps.numpy()) - self._feed.start
        self._game = self.model

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        # `self.model` would make JAX copy its state back at every step.
        self._left -= self._game.steps_per_execution
        if self._left <= 0:
            self._game.stop_training = True
