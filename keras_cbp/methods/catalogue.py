"""Finding a method by its recipe name, and loading a saved one."""

import os
from importlib import import_module
from typing import Any

import keras

from keras_cbp.settings.methods import METHODS


def method_class(task: str, name: str) -> Any:
    return getattr(import_module(f"keras_cbp.methods.{task}.{name}"), METHODS[task][name][0])


def load_model(path: str | os.PathLike, **kwargs: Any) -> keras.Model:
    """From a file that `model.save` wrote."""
    # Importing a method registers it with Keras.
    for task, names in METHODS.items():
        for name in names:
            method_class(task, name)
    return keras.saving.load_model(path, **kwargs)
