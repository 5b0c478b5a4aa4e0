"""Identities that change the gradient."""

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.layers.stored import StoredByName


def scale_gradient(values: Tensor, factor: Tensor) -> Tensor:
    """`values`, whose gradient is multiplied by `factor`. A negative factor reverses it."""
    fixed = ops.stop_gradient(values)
    return fixed + ops.stop_gradient(ops.cast(factor, values.dtype)) * (values - fixed)


@keras.saving.register_keras_serializable("keras_cbp")
class GradientScaling(StoredByName):
    """Eq. 13 of Huang and Tsai (2023): damps the gradient of anchors that are nearly settled.

    It returns `anchors`, of shape (..., B, D), unchanged. Where an anchor's `gradient_norm`, of
    shape (B,), is below `threshold`, the gradient through it is multiplied by `scale`.

    Args:
        threshold: The paper's epsilon.
        scale: The paper's lambda.

    Example:
        >>> layer = keras_cbp.GradientScaling(threshold=0.1, scale=0.001)
        >>> anchors = layer(np.ones((2, 3, 8), "float32"), np.float32([2.0, 0.05, 1.0]))
    """

    def __init__(self, threshold: float = 0.1, scale: float = 0.001, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self._config = {"threshold": threshold, "scale": scale}
        # Variables, so that a sweep over them compiles once.
        self.threshold, self.scale = (
            self.add_weight((), keras.initializers.Constant(value), trainable=False, name=name)
            for name, value in self._config.items()
        )
        self.built = True

    def acts_on(self, gradient_norm: Tensor) -> Tensor:
        return ops.less(gradient_norm, self.threshold.value)

    def call(self, anchors: Tensor, gradient_norm: Tensor) -> Tensor:
        factor = ops.where(self.acts_on(gradient_norm), self.scale.value, 1.0)
        return scale_gradient(anchors, factor[:, None])

    def get_config(self) -> dict[str, object]:
        return {**super().get_config(), **self._config}
