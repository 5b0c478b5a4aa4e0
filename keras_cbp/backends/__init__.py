"""The little that `keras.ops` cannot express, once per backend.

Each adapter offers the same functions; `tensorflow_adapter` documents them.
"""

from functools import cache
from importlib import import_module
from typing import Any

Tensor = Any


@cache
def adapter() -> Any:
    import keras

    return import_module(f"{__name__}.{keras.backend.backend()}_adapter")
