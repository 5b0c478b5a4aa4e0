import keras
import numpy as np
import pytest
from keras import layers

from keras_cbp.backends import adapter
from keras_cbp.reports.inception_score import Judge, inception_score

COLOURS = np.tile(np.eye(3, dtype="uint8")[:, None, None] * 255, (10, 12, 12, 1))


def save_judge(path, shape, kernel, bias=0.0, activation=None):
    """A linear function of the mean of each channel of the image's upper half."""
    model = keras.Sequential(
        [
            keras.Input(shape),
            layers.Reshape((*shape[:2], -1)),
            layers.Cropping2D(((0, shape[0] // 2), (0, 0))),
            layers.GlobalAveragePooling2D(),
            layers.Dense(kernel.shape[1], activation),
        ]
    )
    model.layers[-1].set_weights([kernel, bias + np.zeros(kernel.shape[1])])
    model.save(path)
    return str(path)


@pytest.fixture(autouse=True)
def as_on_a_gpu(monkeypatch):
    """There, TensorFlow hands the judge to XLA."""
    monkeypatch.setattr(adapter(), "gpu", lambda: "a stand-in")


@pytest.mark.parametrize("activation", ["softmax", None])
def test_the_score_counts_the_classes_that_the_judge_tells_apart(tmp_path, activation):
    judge = Judge(save_judge(tmp_path / "j.keras", (8, 8, 3), np.eye(3) / 10, 0, activation))
    images = COLOURS.copy()
    images[:, 8:] = 90
    found = judge.probabilities([images[:7], images[7:]])
    assert np.allclose(found, np.tile(np.eye(3), (10, 1)), atol=1e-4)
    assert np.allclose(inception_score(found), (3, 0), atol=1e-3)
    assert np.allclose(inception_score(judge.probabilities([images[[0] * 30]])), (1, 0))


@pytest.mark.once
@pytest.mark.parametrize("shape", [(4, 4), (4, 4, 1)])
def test_a_judge_of_small_grey_images_sees_their_averages(tmp_path, shape):
    judge = Judge(save_judge(tmp_path / "j.keras", shape, np.array([[0.1, 0]]), [0, 3]))
    striped = np.zeros((1, 20, 20, 3), "uint8")
    striped[:, :, 2::5, 0] = 255  # A fifth of the columns, in a third of the channels: 17.
    assert np.allclose(judge.probabilities([striped])[0, 0], 1 / (1 + np.exp(3 - 1.7)), atol=0.02)
