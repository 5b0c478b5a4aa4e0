"""keras-cv's augmentation layers, run in the input pipeline."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from keras_cbp.errors import InputError


def keras_cv_pipeline(layers: dict[str, dict[str, Any]]) -> Callable[[np.ndarray], np.ndarray]:
    """Chain the named layers into a function of uint8 batches."""
    try:
        import keras_cv
        import tensorflow as tf
    except ImportError:
        raise InputError("augment.keras_cv needs TensorFlow: pip install tensorflow") from None

    chain = []
    for name, arguments in layers.items():
        layer = getattr(keras_cv.layers, name)
        ranged = {"value_range": (0, 255)} if "value_range" in signature(layer).parameters else {}
        try:
            chain.append(layer(**(ranged | arguments)))
        except (TypeError, ValueError) as error:
            raise InputError(f"augment.keras_cv.{name}: {error}") from None

    @tf.function
    def apply(images: Any) -> Any:
        images = tf.cast(images, "float32")
        for layer in chain:
            images = layer(images)
        return tf.saturate_cast(tf.round(tf.cast(images, "float32")), "uint8")

    def augment(images: np.ndarray) -> np.ndarray:
        with tf.device("CPU"):
            return apply(images).numpy()

    return augment
