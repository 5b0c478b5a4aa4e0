"""The Keras models equal their NumPy twins."""

from dataclasses import replace

import keras
import numpy as np
import pytest
from scipy.special import softmax

from keras_cbp.data.answers import NONE_OF_THESE, UNKNOWN
from keras_cbp.layers import solved_head
from keras_cbp.solvers.calibration import calibrate
from keras_cbp.solvers.solver import solve


@pytest.fixture
def solved(world):
    """A solution with every part, and features that reach each."""
    problem, truth = world.problem(source=(30, 30, 30))
    labels = np.where(np.arange(160) < 30, np.where(truth == 3, NONE_OF_THESE, truth), UNKNOWN)
    features = np.vstack([7 * world.images((5,) * 4)[0], world.junk(5), np.zeros((1, 48), "f4")])
    return solve(replace(problem, labels=labels)), features


@pytest.mark.parametrize("role", ["head", "baseline"])
def test_a_saved_classifier_is_stock_keras_and_equals_the_head(solved, role, tmp_path):
    head, features = getattr(solved[0], role), solved[1]
    solved_head.classifier(head).save(tmp_path / "head.keras")
    model = keras.saving.load_model(tmp_path / "head.keras")
    assert all(type(each).__module__.startswith("keras.") for each in model.operations)
    found = keras.ops.convert_to_numpy(model(features))
    np.testing.assert_allclose(found, head.probabilities(features), atol=1e-5)


def test_an_overconfident_network_is_softened_and_flags_junk_but_keeps_its_classes(make_world):
    world = make_world(noise=0.1)
    source, labels = world.images((100,) * 4, shifted=False)
    target, truth = world.images((100,) * 4, shifted=False)
    features = np.vstack([target, world.junk(20)])

    def network(rows):
        return softmax(200 * rows @ world.centres.T, axis=1).astype("f4")

    fitted = calibrate(source, network(source), labels, target, network(target))
    raw = network(features)
    calibrated = fitted.apply(raw, features)
    top, right = calibrated.max(axis=1), np.mean(raw[:400].argmax(axis=1) == truth)
    assert (calibrated.argmax(axis=1) == raw.argmax(axis=1)).all()
    assert raw[:400].max(axis=1).mean() > right + 0.06
    assert top[:400].mean() == pytest.approx(right, abs=0.06)
    assert np.mean(top[:400] < fitted.unfamiliar_below) < 0.03
    assert (top[400:] < fitted.unfamiliar_below).all()
    found = keras.ops.convert_to_numpy(solved_head.calibrator(fitted)([raw, features]))
    np.testing.assert_allclose(found, calibrated, atol=1e-5)
