import keras
import numpy as np
import pytest
from helpers import array, blob_pair, blobs, dense_backbone, values

import keras_cbp
from keras_cbp.engine.step import Step


def prepared(**settings):
    keras.utils.set_random_seed(0)
    model = keras_cbp.CBPUDA(dense_backbone(), 3, width=8, negatives=48, ramp=0, **settings)
    model.compile()
    data = blob_pair()
    data.open(None)
    return model, {key: keras.ops.convert_to_tensor(each) for key, each in data.batch(0).items()}


@pytest.mark.parametrize(("index", "sign"), [(0, +1), (1, -1)])
def test_the_heads_raise_the_discrepancy_and_the_extractor_lowers_it(index, sign):
    # Large weights and small steps, so that the discrepancy outweighs the classification.
    model, batch = prepared(weight=100, head_weight=100, learning_rate=1e-5, extractor_rate=1e-5)
    phase = model.phases()[index]
    before, after = (array(Step(model, batch).play([phase])["discrepancy"]) for _ in range(2))
    assert sign * (after - before) > 0


def after_a_step(**settings):
    model, batch = prepared(**settings)
    logs = Step(model, batch).play(model.phases())
    players = model.variables_by_player()
    flat = {
        name: np.concatenate([v.ravel() for v in values(each)]) for name, each in players.items()
    }
    return flat | {"share": array(logs["scaled_share"])}


def test_scaling_gates_the_discrepancy_in_the_extractor_alone():
    gated, free = after_a_step(epsilon=9, scale=0), after_a_step(epsilon=9, gradient_scaling=False)
    assert (gated["share"], free["share"]) == (1, 0)
    assert np.array_equal(gated["heads"], free["heads"])
    assert not np.allclose(gated["extractor"], free["extractor"], atol=1e-6, rtol=0)
    assert np.allclose(gated["extractor"], after_a_step(weight=0)["extractor"], atol=1e-7, rtol=0)


def test_only_in_turn_does_the_extractor_see_the_updated_heads():
    for simultaneous in (True, False):
        slow, fast = (
            after_a_step(simultaneous=simultaneous, learning_rate=rate) for rate in (1e-6, 0.1)
        )
        assert np.array_equal(slow["extractor"], fast["extractor"]) == simultaneous


def test_the_parts_of_the_loss_add_up_in_their_steps():
    full, gamma, phi, none = (
        after_a_step(simultaneous=True, **settings)["extractor"]
        for settings in ({}, {"loss": "gamma"}, {"loss": "phi"}, {"weight": 0})
    )
    assert np.allclose(gamma + phi - none, full, atol=1e-6) and not np.allclose(
        gamma, full, atol=1e-6
    )


def test_the_python_example_with_stock_callbacks(tmp_path):
    keras.utils.set_random_seed(0)
    images, labels = blobs(shift=1, seed=1)
    model = keras_cbp.CBPUDA(dense_backbone(), num_classes=3, temperature=0.25, extractor_rate=5e-3)
    model.compile()
    callbacks = [
        keras.callbacks.TensorBoard(tmp_path / "logs"),
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
        keras.callbacks.ModelCheckpoint(tmp_path / "epoch.keras"),
        keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2),
        keras.callbacks.TerminateOnNaN(),
    ]
    logs = model.fit(
        blob_pair(), epochs=2, steps_per_epoch=40, callbacks=callbacks, validation_data=blobs()
    ).history
    assert {"loss", "discrepancy", "agreement", "scaled_share", "val_accuracy"} <= logs.keys()
    assert np.isclose(logs["heads_rate"][-1], 5e-3 / 4)
    accuracy = np.mean(model.predict(images).argmax(1) == labels)
    assert accuracy > 0.9 and np.isclose(model.evaluate(images, labels)[1], accuracy)
    assert list((tmp_path / "logs").glob("train/events*"))


def test_a_mistyped_setting_is_refused():
    with pytest.raises(keras_cbp.InputError, match="Did you mean 'temperature'"):
        keras_cbp.CBPUDA(dense_backbone(), 3, temprature=0.1)
