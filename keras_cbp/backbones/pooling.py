"""From whatever a backbone gives to one vector per example."""

from typing import Any

from keras import ops

from keras_cbp.backends import Tensor


def features_of(outputs: Any) -> Tensor:
    """Maps and tokens are averaged. A dict names its 'features'."""
    values = outputs["features"] if isinstance(outputs, dict) else outputs
    values = ops.cast(values, "float32")
    positions = tuple(range(1, len(values.shape) - 1))
    return ops.mean(values, axis=positions) if positions else values


def maps_of(outputs: Any) -> Tensor | None:
    values = outputs.get("maps") if isinstance(outputs, dict) else outputs
    return ops.cast(values, "float32") if values is not None and len(values.shape) == 4 else None
