"""The DC-GAN networks of Radford, Metz and Chintala (2016), for images in [-1, 1]."""

import keras
from keras import layers, ops

from keras_cbp.backends import Tensor
from keras_cbp.layers.networks import batch_normalisation, chain, hidden_layer


@keras.saving.register_keras_serializable("keras_cbp")
class Clip(keras.constraints.Constraint):
    def __init__(self, limit: float) -> None:
        self.limit = limit

    def __call__(self, weight: Tensor) -> Tensor:
        return ops.clip(weight, -self.limit, self.limit)

    def get_config(self) -> dict[str, float]:
        return {"limit": self.limit}


def generator(noise_width: int, size: int, filters: int, hidden: int) -> keras.Model:
    widths = _widths(size, filters)[::-1]
    side = size >> len(widths)
    steps = [
        *(hidden_layer(hidden) if hidden else ()),
        layers.Dense(side * side * widths[0], use_bias=False, kernel_initializer=_start()),
        layers.Reshape((side, side, widths[0])),
    ]
    for width in (*widths[1:], 3):
        grow = layers.Conv2DTranspose(
            width, 4, 2, "same", use_bias=width == 3, kernel_initializer=_start()
        )
        steps += [batch_normalisation(), layers.ReLU(), grow]
    # Black and white lie inside the range of the tanh: at its ends no gradient would pass.
    return chain(noise_width, *steps, layers.Activation("tanh"), layers.Rescaling(1.5))


def encoder(
    size: int, filters: int, hidden: int, outputs: int, clip: float, normalise: bool
) -> keras.Model:
    """With `clip`, every weight is held within ±clip."""
    limit = Clip(clip) if clip else None

    def kernel() -> dict:
        return {"use_bias": False, "kernel_initializer": _start(), "kernel_constraint": limit}

    steps = []
    for depth, width in enumerate(_widths(size, filters)):
        steps.append(layers.Conv2D(width, 4, 2, "same", **kernel()))
        if depth and normalise:
            steps.append(batch_normalisation(gamma_constraint=limit, beta_constraint=limit))
        steps.append(layers.LeakyReLU(0.2))
    steps.append(layers.Flatten())
    if hidden:
        steps += [layers.Dense(hidden, **kernel()), layers.LeakyReLU(0.2)]
    return chain((size, size, 3), *steps, layers.Dense(outputs, **kernel()))


def _widths(size: int, filters: int) -> list[int]:
    """One width for each halving, down to about 4 x 4."""
    widths: list[int] = []
    while size % 2 == 0 and size >= 8:
        widths.append(filters * 2 ** min(len(widths), 3))
        size //= 2
    return widths


def _start() -> keras.Initializer:
    return keras.initializers.RandomNormal(stddev=0.02)
