"""Extractors that need no download."""

import keras
from keras import layers

from keras_cbp.layers.networks import chain, convolution


def small_cnn(size: int, filters: int) -> keras.Model:
    """Three convolutions, for digits."""
    return chain((size, size, 3), *_three_convolutions(filters))


def digit_cnn(size: int, filters: int) -> keras.Model:
    """Five convolutions, whose last sees the whole of an image of 32 pixels."""
    return chain(
        (size, size, 3),
        *_three_convolutions(filters),
        *convolution(4 * filters),
        layers.MaxPooling2D(),
        *convolution(8 * filters),
    )


def _three_convolutions(filters: int) -> list[layers.Layer]:
    return [
        layers.Rescaling(1 / 127.5, -1),
        *convolution(filters),
        layers.MaxPooling2D(),
        *convolution(2 * filters),
        layers.MaxPooling2D(),
        *convolution(4 * filters),
    ]


def minmax_cnn(size: int, filters: int, later_filters: int) -> keras.Model:
    """The min-max paper's nine convolutions. Alignment reads the maps after the sixth."""

    def block(values: keras.KerasTensor, count: int, pooled: bool = True) -> keras.KerasTensor:
        steps = [step for _ in range(3) for step in convolution(count, slope=0.1)]
        if pooled:
            steps += [layers.MaxPooling2D(), layers.Dropout(0.5), layers.GaussianNoise(1e-4)]
        for step in steps:
            values = step(values)
        return values

    images = keras.Input((size, size, 3))
    per_image = layers.GroupNormalization(groups=-1, center=False, scale=False)
    maps = block(block(per_image(layers.Rescaling(1 / 255)(images)), filters), later_filters)
    features = layers.GlobalAveragePooling2D()(block(maps, later_filters, pooled=False))
    return keras.Model(images, {"features": features, "maps": maps})


def residual_adapter(width: int, rank: int = 256, dropout: float = 0.1) -> keras.Model:
    """x + (xA)B with A at zero: what is trained in place of a frozen backbone."""
    inputs = keras.Input((width,))
    features = layers.Dropout(dropout)(inputs)
    change = layers.Dense(rank, use_bias=False, kernel_initializer="zeros")(features)
    return keras.Model(inputs, features + layers.Dense(width, use_bias=False)(change))
