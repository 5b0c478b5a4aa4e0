import keras
import numpy as np
import pytest
from helpers import array, blob_pair, blobs, dense_backbone

import keras_cbp
from keras_cbp import InputError


def compiled(method=keras_cbp.SourceOnly, **settings):
    keras.utils.set_random_seed(0)
    model = method(dense_backbone(), 3, **settings)
    model.compile()
    return model


@pytest.mark.once
def test_what_would_be_ignored_is_refused_with_what_to_do():
    model = compiled()
    with pytest.raises(InputError, match=r"keras_cbp.pair\(\(x, y\), target"):
        model.fit(*blobs(), batch_size=8)
    given = {"y": blobs()[1], "batch_size": 8, "sample_weight": np.ones(240), "shuffle": False}
    for name, value in (given | {"validation_split": 0.1}).items():
        with pytest.raises(InputError, match=f"takes no {name}"):
            model.fit(blob_pair(), **{name: value})
    for weights in ({3: 1}, {"rust": 1}, {0: -1}, {0: "2"}, {0: np.nan}):
        with pytest.raises(InputError, match="class_weight"):
            model.fit(blob_pair(), class_weight=weights)
    sae = keras_cbp.SAE(8, np.eye(4), [3])
    sae.compile()
    with pytest.raises(InputError, match="cannot weigh classes"):
        sae.fit(keras_cbp.pair(blobs()), class_weight={0: 2})


def test_class_weights_decide_where_the_images_cannot():
    points = np.random.default_rng(0).normal(size=(240, 8)).astype("float32")
    model = compiled(keras_cbp.DAN, weight=0, width=4, dropout=0, learning_rate=0.05)
    data = keras_cbp.pair((np.tile(points[:80], (3, 1)), np.arange(240) // 80), points, 240)
    model.fit(data, steps_per_epoch=60, class_weight={0: 6, 1: 3}, verbose=0)
    assert np.allclose(array(model(points[:80])).mean(0), [0.6, 0.3, 0.1], atol=0.04)


def test_the_logged_rate_is_the_scheduled_one_and_the_one_used():
    model = compiled(learning_rate=0.1, momentum=0, weight_decay=0)
    model.fit(blob_pair(), steps_per_epoch=2, verbose=0)
    schedule = keras.callbacks.LearningRateScheduler(lambda epoch: [0.0, 0.02][epoch])
    biases = [model.head.weights[1].numpy().copy()]
    note = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: biases.append(model.head.weights[1].numpy().copy())
    )
    logs = model.fit(
        blob_pair(), epochs=2, steps_per_epoch=3, callbacks=[schedule, note], verbose=0
    ).history
    assert np.allclose([logs["learning_rate"], logs["heads_rate"]], [0, 0.02])
    assert np.allclose(logs["extractor_rate"], [0, 2e-4])
    assert np.array_equal(biases[0], biases[1]) and not np.array_equal(biases[1], biases[2])


def test_other_callbacks_see_and_scale_the_annealed_rate():
    plateau = keras.callbacks.ReduceLROnPlateau("loss", 0.5, patience=1, min_delta=9)
    logs = (
        compiled()
        .fit(blob_pair(), epochs=3, steps_per_epoch=2, callbacks=[plateau], verbose=0)
        .history
    )
    annealed = 1e-2 * (1 + 10 * np.array([1, 3, 5]) / 6) ** -0.75
    assert np.allclose([logs["learning_rate"], logs["heads_rate"]], annealed * [1, 1, 0.5])


@pytest.mark.once
def test_fit_says_once_that_a_gpu_is_idle(monkeypatch, capsys):
    from keras_cbp.engine import devices

    monkeypatch.setattr(devices.hardware, "idle_gpu_advice", lambda backend: "Install it.")
    monkeypatch.setattr(devices.adapter(), "gpu", lambda: None)
    devices.note_idle_gpu.cache_clear()
    model = compiled()
    for _ in range(2):
        model.fit(blob_pair(), steps_per_epoch=1, verbose=0)
    assert capsys.readouterr().err.count("GPU is idle") == 1
