"""The losses of the compared generators, against NumPy on their networks' outputs."""

import itertools

import keras
import numpy as np
import pytest
from helpers import array
from scipy.special import expit

import keras_cbp

RANDOM = np.random.default_rng(0)
REAL, FAKE = RANDOM.uniform(-1, 1, (2, 6, 8, 8, 3)).astype("float32")


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def test_mmd_gan():
    model = keras_cbp.MMDGAN(image_size=8, filters=2, width=3, clip=0)
    model.critic.set_weights([40 * each for each in model.critic.get_weights()])
    real, fake = (array(model.critic(each, training=True)) for each in (REAL, FAKE))

    def kernel(first, second):
        squares = [np.sum((a - b) ** 2) for a, b in itertools.product(first, second)]
        return sum(np.exp(-np.divide(squares, 2 * width**2)).mean() for width in (1, 2, 4, 8, 16))

    mmd = np.sqrt(kernel(real, real) + kernel(fake, fake) - 2 * kernel(real, fake))
    expected = mmd - 16 * np.maximum(fake.mean(0) - real.mean(0), 0).mean()
    error = sum(
        np.mean((array(model.decoder(codes, training=True)) - images) ** 2)
        for codes, images in ((real, REAL), (fake, FAKE))
    )
    assert np.isclose(array(model.distance(REAL, FAKE, True)), expected, atol=1e-3)
    assert np.isclose(array(model.distance(REAL, FAKE, False)), expected - 8 * error, atol=1e-3)


def test_improved_gan():
    model = keras_cbp.ImprovedGAN(image_size=8, filters=2, width=3, rows=2)
    model.critic.set_weights([10 * each for each in model.critic.get_weights()])

    def realness(images):
        features = array(model.critic(images, training=True))
        features = np.maximum(features, 0.2 * features)
        rows = (features @ model.projection.get_weights()[0]).reshape(6, 2, 5)
        crowding = [
            sum(np.exp(-np.abs(rows[i] - rows[j]).sum(axis=1)) for j in range(6) if j != i)
            for i in range(6)
        ]
        kernel, bias = model.verdict.get_weights()
        return expit(np.hstack([features, crowding]) @ kernel + bias)

    real, fake = realness(REAL), realness(FAKE)
    likelihood = np.mean(0.9 * np.log(real) + 0.1 * np.log(1 - real) + np.log(1 - fake))
    assert np.isclose(array(model.distance(REAL, FAKE, False)), likelihood, atol=1e-4)
    assert np.isclose(array(model.distance(REAL, FAKE, True)), -np.log(fake).mean(), atol=1e-4)


def test_f_clswgan(monkeypatch):
    model = keras_cbp.FCLSWGAN(5, np.eye(4), [3], hidden=7, weight=0.5)
    labels = np.arange(6, dtype="int32") % 3
    source = RANDOM.normal(3, 2, (6, 5)).astype("float32")
    model.open(keras_cbp.pair((source, labels), None, 6))
    real, fake = (source - source.mean(0)) / source.std(0), RANDOM.random((6, 5), "float32")
    monkeypatch.setattr(type(model), "imagine", lambda *_: keras.ops.convert_to_tensor(fake))
    monkeypatch.setattr(keras.random, "uniform", lambda shape, seed: keras.ops.full(shape, 0.25))
    first, bias, second, offset = model.critic.get_weights()

    def critic(features):
        hidden = np.hstack([features, 2 * model.attributes.numpy()[labels]]) @ first + bias
        return (np.maximum(hidden, 0.2 * hidden) @ second + offset)[:, 0]

    between = (real + 3 * fake).astype("float64") / 4
    slopes = [(critic(between + 1e-6 * step) - critic(between)) / 1e-6 for step in np.eye(5)]
    penalty = np.mean((np.linalg.norm(slopes, axis=0) - 1) ** 2)
    batch = {"source": keras.ops.convert_to_tensor(source), "labels": labels}
    expected = critic(fake).mean() - critic(real).mean() + 10 * penalty
    assert np.isclose(array(model.critic_loss({}, batch)), expected, atol=1e-3)

    odds = np.exp(array(model.seen_head(fake)))[:, :3]
    error = -np.log(odds[np.arange(6), labels] / odds.sum(1)).mean()
    expected = 0.5 * error - critic(fake).mean()
    assert np.isclose(array(model.generator_loss({}, batch)), expected, atol=1e-3)
