"""Building a model whose weights are about to be read, without drawing random ones first."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from unittest import mock

import keras
from keras import initializers, ops

from keras_cbp.backends import Tensor

# Glorot's, He's and LeCun's are kinds of the first.
_RANDOM = (initializers.VarianceScaling, initializers.TruncatedNormal, initializers.RandomNormal)


@contextmanager
def skipped() -> Iterator[None]:
    """Weights made in the block start at zero. Their layers' configs stay as they are."""
    # TensorFlow's variables share memory until they are written to, so these cost none.
    make = cache(ops.zeros) if keras.backend.backend() == "tensorflow" else ops.zeros

    def zeros(_: Any, shape: tuple[int, ...], dtype: Any = None, **__: Any) -> Tensor:
        return make(tuple(shape), dtype)

    with ExitStack() as stack:
        for kind in _RANDOM:
            stack.enter_context(mock.patch.object(kind, "__call__", zeros))
        yield
