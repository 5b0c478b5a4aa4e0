"""The min-max game that adaptation, zero-shot learning and generation share."""

import keras

from keras_cbp.backends import Tensor
from keras_cbp.layers.gradients import scale_gradient
from keras_cbp.layers.memories import RunningMoments
from keras_cbp.losses import gaussian_kl


class Alignment(keras.layers.Layer):
    """The Gaussian KL between two batches' accumulated moments, behind a confusion network."""

    def __init__(self, width: int, confusion: keras.Model | None) -> None:
        super().__init__()
        self.confusion = confusion
        self.moments = [RunningMoments(width), RunningMoments(width)]
        self.built = True

    def divergence(
        self, first: Tensor, second: Tensor, accumulation: Tensor, ridge: Tensor
    ) -> Tensor:
        """Descending this moves the inputs together, and the confusion network against them."""
        moments = [
            running.update(self._confuse(points), accumulation)
            for running, points in zip(self.moments, (first, second), strict=True)
        ]
        return gaussian_kl(moments[0], moments[1], ridge)

    def _confuse(self, points: Tensor) -> Tensor:
        if self.confusion is None:
            return points
        return scale_gradient(self.confusion(scale_gradient(points, -1.0), training=True), -1.0)
