"""The consistency term, which any method can take."""

import keras
import numpy as np
import pytest
from helpers import array, fill_with_known_weights, stripes, values

import keras_cbp

RANDOM = np.random.default_rng(0)
LABELS = np.arange(48) % 2
SOURCE, TARGET = (np.stack([stripes(label, RANDOM, 12) for label in LABELS]) for _ in range(2))
AUGMENT = {"colour": 0.8, "invert": "channels", "texture": 1.0}


def trained(method, steps, augment=AUGMENT, **settings):
    keras.utils.set_random_seed(0)
    backbone = keras_cbp.load_backbone("small_cnn", image_size=12, filters=4)
    model = method(backbone, 2, consistency_weight=1.0, **settings)
    model.compile()
    data = keras_cbp.pair((SOURCE, LABELS), TARGET, 16, augment=augment)
    return model, model.fit(data, steps_per_epoch=steps, verbose=0).history


def test_running_statistics_come_from_the_plain_target():
    plain, augmented = (
        values(trained(keras_cbp.CBPUDA, 1, augment, width=8)[0].backbone.non_trainable_weights)
        for augment in ({}, AUGMENT)
    )
    assert all(np.allclose(*pair, atol=1e-6) for pair in zip(plain, augmented, strict=True))


@pytest.mark.once
@pytest.mark.parametrize("method", ["CBPUDA", "MCD", "MRAN", "SourceOnly"])
def test_it_is_the_error_of_the_augmented_view_against_the_plain_prediction(method):
    """With other heads too."""
    keras.utils.set_random_seed(0)
    backbone = keras.Sequential(
        [keras.Input((12, 12, 3)), keras.layers.Rescaling(1 / 255), keras.layers.Conv2D(4, 3, 3)]
    )
    model = getattr(keras_cbp, method)(backbone, 2, consistency_weight=1.0)
    fill_with_known_weights(model)
    model.step.assign(1)
    data = keras_cbp.pair((SOURCE, LABELS), TARGET, 16, augment=AUGMENT)
    model.open(data)
    given = keras.tree.map_structure(keras.ops.convert_to_tensor, data.batch(0))
    batch = model.prepare(dict(given))
    assert np.array_equal(batch["target"], given["target"])
    assert np.abs(batch["augmented"] - batch["target"]).mean() > 20

    logits = RANDOM.normal(size=(2, 16, 2)).astype("float32")
    plain = np.mean(np.exp(logits) / np.exp(logits).sum(-1, keepdims=True), axis=0)
    sharpened = plain**2 / np.sum(plain**2, axis=1, keepdims=True)
    errors = -np.sum(sharpened * np.log(array(model(batch["augmented"])) + 1e-8), axis=1)
    found = model.terms[0].loss(model, list(logits), model.extract(batch, None), batch)
    assert np.isclose(found, 2 * np.tanh(5) * errors.mean(), rtol=1e-3)
