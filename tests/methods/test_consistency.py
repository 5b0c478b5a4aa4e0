"""The consistency term, which any method can take."""

import keras
import numpy as np
import pytest
from helpers import stripes, values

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
@pytest.mark.parametrize("method", ["MCD", "MRAN", "SourceOnly"])
def test_other_kinds_of_heads_take_it(method):
    _, history = trained(getattr(keras_cbp, method), 2)
    assert 0 < history["consistency"][0] < np.inf
