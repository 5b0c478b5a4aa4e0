"""Labelled target images, which every adaptation method takes."""

import keras
import numpy as np
import pytest
from helpers import array, blobs, dense_backbone, values

import keras_cbp
from keras_cbp.methods.adaptation.labelled import loss as labelled_loss
from keras_cbp.settings.methods import METHODS
from tests.methods.test_contract import tiny

# The target's classes lie where the source has others, in a region of their own.
SOURCE, (TARGET, TRUTH) = blobs(), blobs(seed=1)
TARGET[:, 2] += 4
TRUTH = (TRUTH + 1) % 3


def trained(method, labels, steps, **settings):
    keras.utils.set_random_seed(0)
    model = method(dense_backbone(), 3, **settings)
    model.compile()
    model.fit(keras_cbp.pair(SOURCE, TARGET, 24, labels=labels), steps_per_epoch=steps, verbose=0)
    return model


@pytest.mark.once
@pytest.mark.parametrize("method", ["CBPUDA", "MCD"])
def test_twelve_labels_teach_every_head_what_no_adaptation_could(method):
    settings = {"width": 16, "weight": 0.01, "extractor_rate": 0.02, "annealing": 0}
    settings |= {"repeats": 1, "dropout": 0} if method == "MCD" else {}
    model = trained(getattr(keras_cbp, method), (TARGET[:12], TRUTH[:12]), 300, **settings)
    heads = model.head_logits(model.backbone(TARGET[12:]))
    assert [np.mean(array(each).argmax(1) == TRUTH[12:]) > 0.85 for each in heads] == [True] * 2


@pytest.mark.parametrize("in_backbone", [True, False])
def test_they_are_normalised_with_the_targets_batch(in_backbone):
    """So moving all images at once gains nothing, and labels of one class still say something."""
    keras.utils.set_random_seed(0)
    norms = [keras.layers.BatchNormalization(), keras.layers.ReLU()] * in_backbone
    backbone = keras.Sequential([keras.Input((8,)), keras.layers.Dense(16), *norms])
    model = keras_cbp.DAN(backbone, 3, width=8, dropout=0)

    def error(labelled, target):
        batch = {"source": SOURCE[0], "target": target, "labelled": labelled}
        batch |= {"labelled_labels": np.zeros(4, "int32")}
        batch = keras.tree.map_structure(keras.ops.convert_to_tensor, batch)
        return array(labelled_loss(model, model.extract(batch, None), batch))

    few = TARGET[:4]
    assert np.isclose(error(few, TARGET), error(few + 5, TARGET + 5), atol=1e-4)
    assert not np.isclose(error(few, TARGET), error(few + 5, TARGET), atol=1e-2)


def test_they_leave_the_running_statistics_alone():
    def statistics(labels):
        keras.utils.set_random_seed(0)
        model = keras_cbp.DAN(dense_backbone(True), 3, width=4)
        model.compile()
        model.fit(keras_cbp.pair(SOURCE, TARGET, 24, labels=labels), steps_per_epoch=1, verbose=0)
        return values([weight for weight in model.weights if weight.name.startswith("moving")])

    pairs = list(zip(statistics(None), statistics((9 + TARGET[:4], TRUTH[:4])), strict=True))
    assert len(pairs) == 4 and all(np.allclose(*pair, atol=1e-6) for pair in pairs)


@pytest.mark.once
@pytest.mark.parametrize("name", METHODS["adaptation"])
def test_every_method_learns_the_labels_that_it_is_given(name):
    model, data, images = tiny("adaptation", name, optimizer="sgd", momentum=0, learning_rate=1e-3)
    model.compile()
    model.open(data)
    variables = model.named_variables().values()
    start, errors = values(variables), []

    def step(label):
        labelled = {"labelled": images[:4], "labelled_labels": np.full(4, label, "int32")}
        batch = keras.tree.map_structure(keras.ops.convert_to_tensor, data.batch(0) | labelled)
        model.reset_metrics()
        return float(model.train_step(batch)["labelled"])

    for taught in (0, 1):
        for variable, value in zip(variables, start, strict=True):
            variable.assign(value)
        step(taught)
        errors.append(step(0))
    assert errors[0] < errors[1]
