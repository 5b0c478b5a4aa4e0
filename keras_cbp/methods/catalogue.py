"""Finding a method by its recipe name, and loading a saved one."""

import os
from importlib import import_module
from typing import Any

import keras

from keras_cbp.settings.methods import METHODS


def method_class(task: str, name: str) -> Any:
    return getattr(import_module(f"keras_cbp.methods.{task}.{name}"), METHODS[task][name][0])


def load_model(path: str | os.PathLike, **kwargs: Any) -> keras.Model:
    """Load a method saved with `model.save`, on any backend, ready to train on.

    Example:
        >>> backbone = keras_cbp.load_backbone("small_cnn")
        >>> keras_cbp.CBPUDA(backbone, num_classes=10).save("cbp.keras")
        >>> model = keras_cbp.load_model("cbp.keras")
    """
    # Importing a method registers it with Keras.
    for task, names in METHODS.items():
        for name in names:
            method_class(task, name)
    return keras.saving.load_model(path, **kwargs)
