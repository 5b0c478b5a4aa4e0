"""What the solver found, as models of stock layers that load and export without this package."""

import functools

import keras
import numpy as np
from keras import layers, ops

from keras_cbp.backends import Tensor
from keras_cbp.solvers.calibration import Calibration
from keras_cbp.solvers.head import FLATTENING, Head
from keras_cbp.solvers.outliers import Familiarity
from keras_cbp.solvers.probe import Linear
from keras_cbp.solvers.vectors import TINY


def classifier(head: Head) -> keras.Model:
    """From features to `head.probabilities(features)`."""
    features = keras.Input(head.centre.shape, dtype="float32", name="features")
    points = _unit(features)
    centred = layers.Rescaling(1.0, (-head.centre).tolist(), dtype="float32")(points)
    centred = _unit(centred) if head.radius is None else centred / head.radius
    logits, margins = _dense(centred, head.logits, "logits"), []
    if head.familiarity is not None:
        margins.append(_familiarity(points, head.familiarity))
    if head.rejection is not None:
        margins.append(_top(logits) - _dense(centred, head.rejection, "rejection"))
    return keras.Model(features, _flattened(ops.softmax(logits), margins), name="classifier")


def calibrator(calibration: Calibration) -> keras.Model:
    """From `[probabilities, features]` to `calibration.apply(probabilities, features)`."""
    familiarity = calibration.familiarity
    raw = keras.Input((calibration.classes,), dtype="float32", name="raw_probabilities")
    features = keras.Input(familiarity.anchors.shape[1:], dtype="float32", name="features")
    softened = ops.softmax(ops.log(ops.maximum(raw, TINY)) / calibration.temperature)
    calibrated = _flattened(softened, [_familiarity(_unit(features), familiarity)])
    return keras.Model([raw, features], calibrated, name="calibrator")


def _flattened(probabilities: Tensor, margins: list[Tensor]) -> Tensor:
    """An image is familiar if none of its margins is negative."""
    if not margins:
        return probabilities
    familiar = ops.greater_equal(functools.reduce(ops.minimum, margins), 0.0)
    even = 1 / probabilities.shape[1]
    return ops.where(familiar, probabilities, even + FLATTENING * (probabilities - even))


def _familiarity(points: Tensor, familiarity: Familiarity) -> Tensor:
    bias = np.full(len(familiarity.anchors), -familiarity.threshold, "float32")
    return _top(_dense(points, Linear(familiarity.anchors.T, bias), "anchors"))


def _top(rows: Tensor) -> Tensor:
    return ops.max(rows, axis=1, keepdims=True)


def _unit(rows: Tensor) -> Tensor:
    return rows * ops.rsqrt(ops.maximum(ops.sum(rows * rows, axis=1, keepdims=True), TINY))


def _dense(rows: Tensor, linear: Linear, name: str) -> Tensor:
    layer = layers.Dense(len(linear.bias), kernel_initializer="zeros", dtype="float32", name=name)
    outputs = layer(rows)
    layer.set_weights(list(linear))
    return outputs
