"""Where a step's examples come from: indexed rows, or a stream."""

import itertools
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from keras_cbp.data.batching import streams
from keras_cbp.data.batching.inputs import class_indices
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.images import Rows
from keras_cbp.errors import InputError

Drawn = tuple[np.ndarray, np.ndarray | None, np.ndarray]  # examples, labels, indices

_SAMPLE = 16


class Shuffled:
    """Rows in an order that depends only on the seed and the step."""

    def __init__(
        self, rows: Rows, labels: np.ndarray | None, seed: tuple[int, int], balanced: bool = False
    ) -> None:
        if not len(rows):
            raise InputError("A domain holds no examples.")
        self.rows, self.labels, self._seed = rows, labels, seed
        self._members = None
        if balanced and labels is not None:
            order = np.argsort(labels, kind="stable")
            self._members = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
        self._order = lru_cache(maxsize=4)(self._shuffle)

    def draw(self, step: int, count: int, part: slice) -> Drawn:
        epochs, places = np.divmod(np.arange(step * count, (step + 1) * count), len(self.rows))
        indices = np.concatenate(
            [
                self._order(epoch)[places[epochs == epoch]]
                for epoch in range(epochs[0], epochs[-1] + 1)
            ]
        )[part]
        return self.rows[indices], None if self.labels is None else self.labels[indices], indices

    def sample(self) -> np.ndarray:
        return self.rows[np.linspace(0, len(self.rows) - 1, _SAMPLE).astype(int)]

    def _shuffle(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([*self._seed, epoch])
        if self._members is None:
            return random.permutation(len(self.rows))
        share = -(-len(self.rows) // len(self._members))
        pool = [np.resize(random.permutation(members), share) for members in self._members]
        return random.permutation(np.concatenate(pool))[: len(self.rows)]


class Streamed:
    """A stream, repeated and batched anew, in its own order."""

    def __init__(
        self, data: Any, labelled: bool, are_images: bool, classes: Classes | None = None
    ) -> None:
        self._data, self._are_images = data, are_images
        self._labelled, self._classes = labelled, classes
        self._examples = self._repeat()

    def draw(self, step: int, count: int, part: slice) -> Drawn:
        taken = [next(self._examples) for _ in range(count)][part]
        examples, labels, indices = map(list, zip(*taken, strict=True))
        numbers = class_indices(labels, self._classes) if self._labelled else None
        return streams.stacked(examples), numbers, np.array(indices)

    def sample(self) -> np.ndarray:
        """The next few examples, which stay in the stream."""
        taken = list(itertools.islice(self._examples, _SAMPLE))
        self._examples = itertools.chain(taken, self._examples)
        return streams.stacked([example for example, _, _ in taken])

    def _repeat(self) -> Iterator[tuple[np.ndarray, Any, int]]:
        while True:
            index = -1
            for index, (example, label) in enumerate(
                streams.examples(self._data, self._are_images)
            ):
                yield example, label, index
            if index < 0:
                raise InputError("A domain holds no examples.")
