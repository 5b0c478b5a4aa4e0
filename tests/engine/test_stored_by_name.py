"""Files open after a method has gained variables, wherever they come in its order."""

import zipfile

import h5py
import keras
import numpy as np
import pytest
from helpers import blob_pair, dense_backbone

import keras_cbp
from keras_cbp.runs import checkpoints


class Grown(keras_cbp.CBPUDA):
    def build_heads(self, width):
        self.added = self.add_weight((2,), "ones", trainable=False, name="added")
        super().build_heads(width)
        self.prototypes._tracker.unlock()
        self.prototypes.shift = self.prototypes.add_weight((3,), "ones", name="shift")


def built(method):
    model = method(dense_backbone(True), 3, width=4, optimizer="adam", vote_weight=1, vote_memory=8)
    model.compile(run_eagerly=True)
    return model


@pytest.fixture(scope="module")
def trained():
    model = built(keras_cbp.CBPUDA)
    model.fit(blob_pair(), steps_per_epoch=2, verbose=0)
    return model


@pytest.mark.parametrize("name", ["checkpoint.npz", "method.keras", "method.weights.h5"])
def test_a_new_variable_keeps_its_start_and_the_rest_is_restored(trained, name, tmp_path):
    grown, path = built(Grown), tmp_path / name
    if name == "checkpoint.npz":
        checkpoints.save(path, checkpoints.state_of(trained), [{"step": 2}])
        assert checkpoints.restore(path, grown) == [{"step": 2}]
    else:
        trained.save(path) if name == "method.keras" else trained.save_weights(path)
        grown.load_weights(path)
    found, expected = grown.named_variables(), trained.named_variables()
    assert {"added", "optimizer.heads.velocity.prototypes.shift"} < found.keys() - expected.keys()
    assert all(np.array_equal(found[key].numpy(), each.numpy()) for key, each in expected.items())
    assert grown.added.numpy().all() and grown.prototypes.shift.numpy().all()


def test_a_saved_method_holds_its_layers_under_their_attributes(trained, tmp_path):
    trained.save(tmp_path / "method.keras")
    weights = zipfile.ZipFile(tmp_path / "method.keras").extract("model.weights.h5", tmp_path)
    with h5py.File(weights) as file:
        assert "layers" not in file and "projectors" in file and "queue/vars/labels" in file


def test_names_do_not_depend_on_what_else_the_process_has_built():
    class Unnamed(keras_cbp.DAN):
        def build_heads(self, width):
            super().build_heads(width)
            self.count = self.add_weight((), trainable=False)
            self._hidden = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2)])

    first, second = (built(Unnamed) for _ in range(2))
    assert list(first.named_variables()) == list(second.named_variables())
    assert len(first.named_variables()) == len(first.weights) + len(first.optimizer.variables)
