"""What the solver found, as models of stock layers that load and export without this package."""

import keras
import numpy as np
from keras import layers, ops

from keras_cbp.backends import Tensor
from keras_cbp.solvers.calibration import Calibration
from keras_cbp.solvers.head import FLATTENING, Head
from keras_cbp.solvers.outliers import Familiarity
from keras_cbp.solvers.vectors import TINY


def classifier(head: Head) -> keras.Model:
    """From features to `head.probabilities(features)`."""
    features = keras.Input(head.centre.shape, dtype="float32", name="features")
    points = _unit(features)
    centred = layers.Rescaling(1.0, (-head.centre).tolist(), dtype="float32")(points)
    probabilities = ops.softmax(_dense(_unit(centred), head.kernel, head.bias, "logits"))
    if head.familiarity is not None:
        probabilities = _flattened(probabilities, points, head.familiarity)
    return keras.Model(features, probabilities, name="classifier")


def calibrator(calibration: Calibration) -> keras.Model:
    """From `[probabilities, features]` to `calibration.apply(probabilities, features)`."""
    familiarity = calibration.familiarity
    raw = keras.Input((calibration.classes,), dtype="float32", name="raw_probabilities")
    features = keras.Input(familiarity.anchors.shape[1:], dtype="float32", name="features")
    softened = ops.softmax(ops.log(ops.maximum(raw, TINY)) / calibration.temperature)
    calibrated = _flattened(softened, _unit(features), familiarity)
    return keras.Model([raw, features], calibrated, name="calibrator")


def _flattened(probabilities: Tensor, points: Tensor, familiarity: Familiarity) -> Tensor:
    margins = _dense(points, familiarity.anchors.T, -familiarity.thresholds, "anchors")
    familiar = ops.greater_equal(ops.max(margins, axis=1, keepdims=True), 0.0)
    even = 1 / probabilities.shape[1]
    return ops.where(familiar, probabilities, even + FLATTENING * (probabilities - even))


def _unit(rows: Tensor) -> Tensor:
    return rows * ops.rsqrt(ops.maximum(ops.sum(rows * rows, axis=1, keepdims=True), TINY))


def _dense(rows: Tensor, kernel: np.ndarray, bias: np.ndarray, name: str) -> Tensor:
    layer = layers.Dense(len(bias), kernel_initializer="zeros", dtype="float32", name=name)
    outputs = layer(rows)
    layer.set_weights([kernel, bias])
    return outputs
