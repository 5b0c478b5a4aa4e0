"""State that outlives a batch."""

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.layers.stored import StoredByName
from keras_cbp.losses.moments import Moments, mean_and_covariance


class NegativeQueue(StoredByName):
    """The latest projections of each projector, with their classes. Empty slots have class -1."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.size = size
        self.vectors = self.add_weight((2, size, width), "zeros", trainable=False, name="vectors")
        self.labels = self.add_weight(
            (2, size), keras.initializers.Constant(-1), trainable=False, name="labels"
        )
        self.built = True

    def push(self, vectors: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Return the whole batch followed by older entries, `size` in all, without gradient."""
        count = max(self.size, vectors.shape[1])
        vectors = ops.concatenate([ops.stop_gradient(vectors), self.vectors], axis=1)[:, :count]
        labels = ops.concatenate([ops.cast(labels, "float32"), self.labels], axis=1)[:, :count]
        self.vectors.assign(vectors[:, : self.size])
        self.labels.assign(labels[:, : self.size])
        return vectors, labels


class RunningMoments(StoredByName):
    """A mean and a covariance accumulated over batches, starting from the first."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean = self.add_weight((width,), "zeros", trainable=False, name="mean")
        self.covariance = self.add_weight(
            (width, width), "zeros", trainable=False, name="covariance"
        )
        self.started = self.add_weight((), "zeros", trainable=False, name="started")
        self.built = True

    def update(self, points: Tensor, accumulation: Tensor) -> Moments:
        """Only the batch's share of the result carries a gradient."""
        kept = ops.multiply(accumulation, self.started)
        mean, covariance = mean_and_covariance(points)
        mean = kept * self.mean.value + (1 - kept) * mean
        covariance = kept * self.covariance.value + (1 - kept) * covariance
        self.mean.assign(mean)
        self.covariance.assign(covariance)
        self.started.assign(1.0)
        return mean, covariance
