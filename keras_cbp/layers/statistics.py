"""Keeping batch statistics apart. Both helpers are for use within a phase's loss."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras

from keras_cbp.backends import Tensor


@contextmanager
def unrecorded(*layers: keras.Layer) -> Iterator[None]:
    """Discard what the block does to the running statistics of `layers`, however nested."""
    before = [(weight, weight.value) for layer in layers for weight in layer.non_trainable_weights]
    yield
    for weight, value in before:
        if weight.value is not value:
            weight.assign(value)


def per_domain(layer: keras.Layer, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Call `layer` on each domain with that domain's batch statistics, and record the target's."""
    with unrecorded(layer):
        from_source = layer(source, training=True)
    return from_source, layer(target, training=True)
