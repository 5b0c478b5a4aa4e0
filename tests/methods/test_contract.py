"""What every method must do, on every backend."""

import keras
import numpy as np
import pytest
from helpers import blobs, fill_with_known_weights, values

import keras_cbp
from keras_cbp.methods.catalogue import method_class
from keras_cbp.settings.methods import METHODS

ALL = [(task, name) for task, names in METHODS.items() for name in names]
SOLVED = ("sae", "nearest")


def tiny(task, name, **given):
    """A model, its data, and inputs to predict from."""
    keras.utils.set_random_seed(0)
    method = method_class(task, name)
    small = {
        "width": 6,
        "hidden": 6,
        "repeats": 2,
        "filters": 2,
        "image_size": 8,
        "noise_width": 8,
        "negatives": 20,
        "rows": 2,
    }
    settings = {key: value for key, value in small.items() if key in method.Settings.model_fields}
    settings |= given
    points, labels = blobs(12)
    images = np.random.default_rng(0).integers(0, 256, (12, 4, 4, 3), "uint8")
    if task == "zero_shot":
        return (
            method(8, np.eye(4, 8) + 0.1, [3], **settings),
            keras_cbp.pair((points, labels), None, 6),
            points,
        )
    if task == "generation":
        return method(**settings), keras_cbp.pair(images, None, 6), points
    stack = [
        keras.layers.Rescaling(1 / 255),
        keras.layers.Conv2D(4, 3),
        keras.layers.BatchNormalization(),
        keras.layers.Dropout(0.1),
    ]
    backbone = keras.Sequential([keras.Input((4, 4, 3)), *stack])
    return (
        method(backbone, 3, **settings),
        keras_cbp.pair((images, labels), 255 - images, 6),
        images,
    )


@pytest.mark.parametrize(("task", "name"), ALL)
def test_it_trains_saves_loads_resumes_and_predicts(task, name, tmp_path):
    model, data, inputs = tiny(task, name)
    start = np.array(keras.ops.convert_to_numpy(model(inputs)))
    model.compile()
    logs = model.fit(data, steps_per_epoch=3, total_steps=5, verbose=0).history
    assert all(np.isfinite(each).all() for each in logs.values())
    model.save(tmp_path / "model.keras")
    loaded = keras_cbp.load_model(tmp_path / "model.keras")
    assert loaded.settings == model.settings
    for each in (model, loaded):
        each.fit(data, steps_per_epoch=2, verbose=0)
    # TensorFlow orders some sums by the layers' names, which differ between the two.
    for own, other in zip(values(model.weights), values(loaded.weights), strict=True):
        assert np.allclose(own, other, rtol=1e-5, atol=1e-6)

    predicted = loaded.predict(inputs, verbose=0)
    assert np.abs(predicted - start).max() > 1e-6
    (model.generator() if task == "generation" else model.classifier()).save(
        tmp_path / "plain.keras"
    )
    plain = keras.saving.load_model(tmp_path / "plain.keras")
    assert "keras_cbp" not in plain.to_json()
    assert np.allclose(
        keras.ops.convert_to_numpy(plain(inputs.astype("float32"))), predicted, atol=1e-4
    )
    if task != "generation":
        assert np.allclose(predicted.sum(1), 1)


@pytest.mark.once
@pytest.mark.parametrize(("task", "name"), [each for each in ALL if each[1] not in SOLVED])
def test_each_phase_moves_its_own_variables_alone(task, name, monkeypatch):
    # Decay and momentum would move a player that gets no gradient.
    model, data, _ = tiny(task, name, weight_decay=0, momentum=0)
    # A head that starts at zero passes none back.
    fill_with_known_weights(model)
    model.compile(run_eagerly=True)
    players = model.variables_by_player()
    assert sorted(id(v) for each in players.values() for v in each) == sorted(
        map(id, model.trainable_weights)
    )
    for phase in model.phases():
        model.step.assign(int(100 * np.mean(phase.during or (0, 1))))
        before = {player: values(variables) for player, variables in players.items()}
        monkeypatch.setattr(type(model), "phases", lambda self, phase=phase: [phase])
        model.make_train_function(force=True)
        model.fit(data, steps_per_epoch=1, total_steps=100, verbose=0)
        moved = {
            p
            for p in players
            if not all(map(np.array_equal, before[p], values(players[p]), strict=True))
        }
        assert moved == set(phase.players), phase.name
