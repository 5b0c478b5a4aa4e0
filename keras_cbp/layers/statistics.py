"""Keeping batch statistics apart, within a phase's loss."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras

from keras_cbp.backends import Tensor


@contextmanager
def unrecorded(*layers: keras.Layer) -> Iterator[None]:
    """Discard what the block does to the running statistics of `layers`, however nested."""
    before = [(weight, weight.value) for layer in layers for weight in layer.non_trainable_weights]
    # A torch module keeps its own in buffers, of which Keras knows nothing.
    buffers = [
        (buffer, buffer.clone())
        for layer in layers
        for wrapper in layers_within(layer, keras.layers.TorchModuleWrapper)
        for buffer in wrapper.module.buffers()
    ]
    yield
    for weight, value in before:
        if weight.value is not value:
            weight.assign(value)
    for buffer, value in buffers:
        # Through `data`, since autograd refuses a backward pass once a buffer has changed.
        buffer.data.copy_(value)


def per_domain(layer: keras.Layer, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Call `layer` on each domain with that domain's batch statistics, and record the target's."""
    with unrecorded(layer):
        from_source = layer(source, training=True)
    return from_source, layer(target, training=True)


def layers_within(layer: keras.Layer, kind: Any) -> list[Any]:
    # Keras has no public way into the layers of a layer that is no model.
    return [each for each in layer._flatten_layers() if isinstance(each, kind)]
