"""Where a step's examples come from: indexed rows, or a stream."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from keras_cbp.data.reading.images import Rows
from keras_cbp.errors import InputError

Drawn = tuple[np.ndarray, np.ndarray | None, np.ndarray]  # examples, labels, indices


class Shuffled:
    """Rows in an order that depends only on the seed and the step."""

    def __init__(
        self, rows: Rows, labels: np.ndarray | None, seed: tuple[int, int], balanced: bool = False
    ) -> None:
        if not len(rows):
            raise InputError("A domain holds no examples.")
        if labels is not None and len(labels) != len(rows):
            raise InputError(f"There are {len(rows)} examples and {len(labels)} labels.")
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

    def _shuffle(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([*self._seed, epoch])
        if self._members is None:
            return random.permutation(len(self.rows))
        share = -(-len(self.rows) // len(self._members))
        pool = [np.resize(random.permutation(members), share) for members in self._members]
        return random.permutation(np.concatenate(pool))[: len(self.rows)]


class Streamed:
    """A `tf.data` data set or a `PyDataset`, repeated and batched anew, in its own order."""

    def __init__(self, data: Any, labelled: bool) -> None:
        self._data, self._labelled = data, labelled
        self._examples = self._repeat()

    def draw(self, step: int, count: int, part: slice) -> Drawn:
        taken = [next(self._examples) for _ in range(count)][part]
        examples, labels, indices = (np.stack(column) for column in zip(*taken, strict=True))
        return examples, labels if self._labelled else None, indices

    def _repeat(self) -> Iterator[tuple[np.ndarray, Any, int]]:
        while True:
            index = 0
            for item in self._one_pass():
                examples, *rest = item if isinstance(item, tuple | list) else (item,)
                if self._labelled and not rest:
                    raise InputError("The source must yield (images, labels).")
                examples = np.asarray(examples)
                # An image has three axes and a feature vector one; a batch adds one.
                single = examples.ndim in (1, 3)
                examples = examples[None] if single else examples
                labels = np.zeros(len(examples))
                if self._labelled:
                    labels = class_indices(np.asarray(rest[0])[None] if single else rest[0])
                for example, label in zip(examples, labels, strict=True):
                    yield example, label, index
                    index += 1
            if not index:
                raise InputError("A domain holds no examples.")

    def _one_pass(self) -> Iterator[Any]:
        if hasattr(self._data, "as_numpy_iterator"):
            yield from self._data.as_numpy_iterator()
            return
        index, total = 0, self._data.num_batches
        while total is None or index < total:
            yield self._data[index]
            index += 1
        self._data.on_epoch_end()


def class_indices(labels: Any) -> np.ndarray:
    """Integer labels from integers, a column of them, or one-hot rows."""
    labels = np.asarray(labels)
    if labels.dtype.kind not in "biuf":
        raise InputError("Labels must be class numbers or one-hot rows, not names.")
    if labels.ndim == 2:
        labels = labels[:, 0] if labels.shape[1] == 1 else labels.argmax(1)
    return labels.astype("int32")
