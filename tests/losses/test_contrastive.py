import keras
import numpy as np
import pytest
from helpers import array, gradient

from keras_cbp import GradientScaling, losses


def example(dtype="float32"):
    random = np.random.default_rng(0)
    vectors = [random.normal(size=shape) for shape in ((2, 6, 5), (4, 5), (2, 9, 5))]
    units = [
        (each / np.linalg.norm(each, axis=-1, keepdims=True)).astype(dtype) for each in vectors
    ]
    return *units, random.integers(-1, 4, (2, 9))


def double_sum(anchors, prototypes, negatives, labels, tau):
    """Eq. 7, as the paper prints it."""
    results = []
    for f1, f2 in zip(*anchors, strict=True):
        k1, k2 = np.argmax(prototypes @ f1), np.argmax(prototypes @ f2)
        positive = np.exp((f1 @ prototypes[k1] + f2 @ prototypes[k2]) / tau)
        pairs = sum(
            np.exp((f1 @ v1 + f2 @ v2) / tau)
            for v1, y1 in zip(negatives[0], labels[0], strict=True)
            for v2, y2 in zip(negatives[1], labels[1], strict=True)
            if y1 not in (k1, -1) and y2 not in (k2, -1)
        )
        results.append((-np.log(positive / (positive + pairs)), -np.log(positive)))
    return np.array(results).T


@pytest.mark.parametrize("tau", [0.1, 0.25, 1.0])
def test_equals_the_double_sum(tau):
    # Keras computes in float64 on TensorFlow alone.
    exact = keras.backend.backend() == "tensorflow"
    inputs = example("float64" if exact else "float32")
    expected, gamma = double_sum(*example("float64"), tau)
    tolerance = 1e-12 if exact else 1e-5
    assert np.abs(array(losses.contrastive_discrepancy(*inputs, tau)) - expected).max() < tolerance
    parts = [array(part) for part in losses.contrastive_parts(*inputs, tau)]
    assert np.allclose(parts, [gamma, expected - gamma], atol=10 * tolerance, rtol=0)


def test_without_admissible_negatives_loss_and_gradient_are_zero():
    anchors, prototypes, negatives, labels = example()
    labels[1] = -1

    def loss(anchors):
        return losses.contrastive_discrepancy(anchors, prototypes, negatives, labels, 0.25)

    assert not array(loss(anchors)).any() and not gradient(loss, anchors)[0].any()


def test_the_statistic_is_the_gradients_norm():
    anchors, *rest = example()
    (found,) = gradient(lambda each: losses.contrastive_discrepancy(each, *rest, 0.25), anchors)
    expected = 0.25 * np.linalg.norm(found, axis=-1).sum(0)
    assert np.allclose(
        array(losses.contrastive_gradient_norm(anchors, *rest, 0.25)), expected, atol=1e-5
    )


def test_scaling_acts_per_anchor_and_on_the_gradient_alone():
    anchors, norms = example()[0], np.float32([0.01, 2, 0.09, 0.1, 1, 0])
    layer = GradientScaling.from_config(GradientScaling(threshold=0.1, scale=0.001).get_config())
    assert np.array_equal(array(layer(anchors, norms)), anchors)
    (found,) = gradient(lambda each: layer(each, keras.ops.convert_to_tensor(norms)), anchors)
    assert np.allclose(found, np.array([0.001, 1, 0.001, 1, 1, 0.001])[:, None])
