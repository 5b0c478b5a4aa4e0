"""Small networks of stock layers, so that classifiers made of them load anywhere."""

import keras
from keras import layers


def batch_normalisation(**kwargs: object) -> layers.Layer:
    """With PyTorch's constants, which the papers used."""
    return layers.BatchNormalization(momentum=0.9, epsilon=1e-5, **kwargs)


def chain(inputs: int | tuple[int | None, ...], *steps: layers.Layer) -> keras.Model:
    """A built model that applies `steps` in turn."""
    start = values = keras.Input((inputs,) if isinstance(inputs, int) else inputs)
    for step in steps or (layers.Identity(),):
        values = step(values)
    return keras.Model(start, values)


def hidden_layer(width: int, dropout: float = 0.0, normalise: bool = True) -> list[layers.Layer]:
    return [
        layers.Dense(width, use_bias=not normalise),
        *([batch_normalisation()] if normalise else []),
        layers.ReLU(),
        *([layers.Dropout(dropout)] if dropout else []),
    ]


def linear(inputs: int, outputs: int) -> keras.Model:
    return chain(inputs, layers.Dense(outputs))


def discriminator(inputs: int, width: int, depth: int = 2, dropout: float = 0.5) -> keras.Model:
    """Gives one logit per example: high for the source."""
    hidden = [step for _ in range(depth) for step in hidden_layer(width, dropout, normalise=False)]
    return chain(inputs, *hidden, layers.Dense(1))


def convolution(
    filters: int, size: int = 3, slope: float = 0.0, stride: int = 1
) -> list[layers.Layer]:
    return [
        layers.Conv2D(filters, size, stride, padding="same", use_bias=False),
        batch_normalisation(),
        layers.LeakyReLU(slope) if slope else layers.ReLU(),
    ]


def confusion_network(shape: tuple[int | None, ...]) -> keras.Model:
    """Min-max alignment's g: lrelu(x + Wx + b), pooled if x is a feature map."""
    inputs = keras.Input(shape)
    is_map = len(shape) == 3
    mix = layers.Conv2D(shape[-1], 3, padding="same") if is_map else layers.Dense(shape[-1])
    outputs = layers.LeakyReLU(0.1)(inputs + mix(inputs))
    return keras.Model(inputs, layers.GlobalAveragePooling2D()(outputs) if is_map else outputs)
