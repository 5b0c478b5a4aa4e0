"""All that a method knows of an added term."""

from typing import Any, ClassVar

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers.stored import StoredByName

_PSEUDO_LABEL_RAMP = 10.0


class Term(StoredByName):
    """A loss on the target that any method can add. Only `loss` must be given.

    The setting `<key>_weight` scales it, and at 0 it is not built. It is logged as `key`. Any
    state belongs in non-trainable weights, made in `__init__`.

    Args:
        settings: The method's.
        width: Of the backbone's pooled features.
        classes: How many there are.

    Example:
        >>> class Margin(keras_cbp.Term):
        ...     key = "margin"
        ...     def loss(self, method, logits, features, batch):
        ...         return -sum(keras.ops.mean(keras.ops.std(each, axis=1)) for each in logits)
    """

    key: ClassVar[str]

    def __init__(self, settings: Any, width: int, classes: int) -> None:
        super().__init__()
        self.built = True

    def prepare(self, method: keras.Model, batch: Tensors, given: Tensors) -> Tensors:
        """Entries to add to or replace in the augmented `batch`, which was made from `given`."""
        return {}

    def extract(self, method: keras.Model, features: Tensors, batch: Tensors) -> Tensors:
        """Entries to add to `features`. This runs once for each pass of the backbone."""
        return {}

    def pseudo_labels(self, features: Tensors) -> Tensor | None:
        """A row of class shares for each target image, which sums to the trust that it deserves."""
        return None

    def loss(
        self, method: keras.Model, logits: list[Tensor], features: Tensors, batch: Tensors
    ) -> Tensor:
        """A scalar, summed over the heads, from each head's `logits` on the target."""
        raise NotImplementedError


def ramped_mean(method: keras.Model, errors: Tensor) -> Tensor:
    """For errors against pseudo-labels, which start at chance."""
    return method.ramp(_PSEUDO_LABEL_RAMP) * ops.mean(errors)
