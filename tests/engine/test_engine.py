import keras
import numpy as np
import pytest
from helpers import blob_pair, blobs, dense_backbone, values

import keras_cbp
from keras_cbp.engine.sgd import CoupledSGD


def fitted(model, steps=1, optimizer=None, **kwargs):
    model.compile(optimizer)
    model.fit(blob_pair(), steps_per_epoch=steps, verbose=0, **kwargs)
    return model


def test_sgd_follows_pytorch_under_a_changing_rate():
    variable, optimiser = keras.Variable(np.float32([1, -2])), CoupledSGD(0.1, 0.9, 0.01)
    weight, velocity = np.array([1.0, -2.0]), 0
    for rate, slope in ((0.1, 0.5), (0.05, -1.0), (0.01, 2.0)):
        optimiser.learning_rate = rate
        optimiser.apply([keras.ops.full((2,), slope)], [variable])
        velocity = 0.9 * velocity + slope + 0.01 * weight
        weight = weight - rate * velocity
    assert np.allclose(variable.numpy(), weight)


@pytest.mark.parametrize(("method", "passes"), [("CBPUDA", 1), ("MCD", 5)])
def test_the_backbone_runs_again_only_after_it_has_moved(method, passes):
    calls = []

    class Counting(getattr(keras_cbp, method)):
        def extract(self, *inputs):
            calls.append(1)
            return super().extract(*inputs)

    model = Counting(dense_backbone(), 3, width=4)
    model.compile(run_eagerly=True)
    model.fit(blob_pair(), steps_per_epoch=1, verbose=0)
    assert len(calls) == passes


@pytest.mark.parametrize("method", ["CBPUDA", "MCD", "VADA"])
def test_running_statistics_follow_the_target_once_a_step(method):
    norm = keras.layers.BatchNormalization(momentum=0.9)
    nested = keras.Sequential([keras.Input((8,)), keras.Sequential([norm]), keras.layers.Dense(4)])
    fitted(getattr(keras_cbp, method)(nested, 3, width=4))
    data = blob_pair()
    data.open(None)
    assert np.allclose(norm.moving_mean.numpy(), 0.1 * data.batch(0)["target"].mean(0), atol=1e-6)


def test_fit_sets_the_total_and_rates_anneal():
    model = fitted(keras_cbp.DAN(dense_backbone(), 3, width=4), steps=3, epochs=4, total_steps=10)
    assert model.step.numpy() == model.total_steps.numpy() == 10
    logs = model.history.history
    assert np.isclose(logs["heads_rate"][-1], 1e-2 * (1 + 10 * 0.9) ** -0.75)
    assert np.isclose(logs["extractor_rate"][0], 1e-3 * (1 + 10 * 0.2) ** -0.75)


def test_given_optimisers_are_used_and_survive_saving(tmp_path):
    optimisers = {"extractor": keras.optimizers.SGD(0.0), "heads": keras.optimizers.Adam(0.01)}
    model = keras_cbp.DAN(dense_backbone(), 3, width=4)
    before = values(model.backbone.weights), values(model.head.weights)
    fitted(model, optimizer=optimisers).save(tmp_path / "m.keras")
    assert np.array_equal(before[0][0], model.backbone.weights[0].numpy())
    assert np.isclose(np.abs(before[1][0] - model.head.weights[0].numpy()).max(), 0.01, rtol=0.01)
    loaded = keras_cbp.load_model(tmp_path / "m.keras")
    assert all(
        map(
            np.array_equal,
            values(loaded.optimizer.variables),
            values(model.optimizer.variables),
            strict=True,
        )
    )


def test_one_optimiser_serves_all_players_and_a_frozen_backbone_stands_still():
    keras.utils.set_random_seed(0)
    backbone = dense_backbone(normalise=True)
    backbone.trainable = False
    before = values(backbone.weights)
    model = fitted(keras_cbp.CBPUDA(backbone, 3, width=8), steps=20, optimizer="adam", epochs=3)
    assert all(map(np.array_equal, before, values(backbone.weights), strict=True))
    errors = model.history.history["classification"]
    assert errors[-1] < errors[0] and type(model.optimizer.of("heads")).__name__ == "Adam"


def test_averaged_weights_are_taken_at_the_end():
    ends = []
    for averaging in (0.0, 0.5):
        keras.utils.set_random_seed(0)
        model = keras_cbp.SourceOnly(dense_backbone(), 3, averaging=averaging)
        ends.append(values(fitted(model, total_steps=2).head.weights)[0])
        model.fit(blob_pair(), steps_per_epoch=1, verbose=0)
        ends.append(values(model.head.weights)[0])
    assert np.allclose(ends[3], (ends[0] + ends[1]) / 2, atol=1e-6)


@pytest.mark.parametrize("momentum", [0.9, 0.99])
def test_running_statistics_fit_the_averaged_weights(momentum):
    keras.utils.set_random_seed(0)
    backbone = dense_backbone(True)
    backbone.layers[1].momentum = momentum
    model = keras_cbp.DAN(backbone, 3, averaging=0.999, extractor_rate=1.0)
    model.compile()
    model.fit(blob_pair(240), steps_per_epoch=30, verbose=0)
    kernel, bias, _, _, running_mean, _ = values(model.backbone.weights)
    expected = blobs(shift=1, seed=1)[0].mean(0) @ kernel + bias
    # The last weights' means lie up to 4 away.
    assert np.allclose(running_mean, expected, atol=1e-3)
    assert backbone.layers[1].momentum == momentum


def test_stock_backup_resumes_exactly(tmp_path):
    class Crash(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            if epoch == 2:
                raise KeyboardInterrupt

    def train(*callbacks):
        keras.utils.set_random_seed(0)
        model = keras_cbp.CBPUDA(dense_backbone(dropout=0.3), 3, width=4)
        return fitted(model, 3, epochs=4, callbacks=list(callbacks)).predict(blobs()[0], verbose=0)

    with pytest.raises(KeyboardInterrupt):
        train(keras.callbacks.BackupAndRestore(tmp_path / "backup"), Crash())
    assert np.array_equal(train(keras.callbacks.BackupAndRestore(tmp_path / "backup")), train())
