"""Running statistics for averaged weights."""

from collections.abc import Iterable

import keras

from keras_cbp.backends import Tensor
from keras_cbp.layers.statistics import layers_within


def measure_statistics(model: keras.Model, batches: Iterable[Tensor]) -> None:
    """Replace each batch normalisation's statistics by their plain mean over `batches`."""
    norms = layers_within(model, keras.layers.BatchNormalization)
    momenta = [norm.momentum for norm in norms]
    try:
        for seen, batch in enumerate(batches):
            for norm in norms:
                norm.momentum = seen / (seen + 1)
            model(batch, training=True)
    finally:
        for norm, momentum in zip(norms, momenta, strict=True):
            norm.momentum = momentum
