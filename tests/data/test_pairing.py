import keras
import numpy as np
import pytest
from helpers import blobs, dense_backbone

import keras_cbp
from keras_cbp import InputError, pair


def opened(*args, size=None, **kwargs):
    data = pair(*args, **kwargs)
    data.open(size)
    return data


def test_batches_depend_on_seed_and_step_alone(photos):
    first, second, other = (
        opened(photos / "lab", photos / "field", 6, seed, size=(14, 14)) for seed in (0, 0, 1)
    )
    batch = [each for each, _ in zip(first.batches(), range(8), strict=False)][-1]
    assert batch["source"].shape == (6, 16, 16, 3)
    assert all(np.array_equal(value, second.batch(7)[key]) for key, value in batch.items())
    assert not np.array_equal(batch["source_index"], other.batch(7)["source_index"])
    assert len(np.unique(batch["target_view"], axis=0)) == 6


def test_domains_are_shuffled_apart_and_target_labels_dropped():
    points, labels = blobs(24)
    batch = opened((points, labels), (points, labels), 24).batch(0)
    assert batch.keys() == {"source", "labels", "target", "source_index", "target_index"}
    assert sorted(batch["source_index"]) == sorted(batch["target_index"]) == list(range(24))
    assert not np.array_equal(batch["source_index"], batch["target_index"])
    assert np.array_equal(batch["labels"], labels[batch["source_index"]])


def test_a_target_smaller_than_a_batch():
    assert opened(blobs(), blobs(3)[0], 16).batch(5)["target"].shape == (16, 8)


def test_balancing():
    labels = (np.arange(100) < 10).astype(int)
    assert opened((blobs(100)[0], labels), None, 100, balanced=True).batch(0)["labels"].sum() == 50


class Batches(keras.utils.PyDataset):
    num_batches = 3

    def __getitem__(self, index):
        points, labels = blobs(21)
        return points[7 * index : 7 * index + 7], np.eye(3)[labels[7 * index : 7 * index + 7]]


def tf_data(batched):
    import tensorflow as tf

    data = tf.data.Dataset.from_tensor_slices(blobs(21))
    return data.batch(5) if batched else data


@pytest.mark.parametrize("make", [Batches, lambda: tf_data(True), lambda: tf_data(False)])
def test_streams(make):
    batch = opened(make(), make(), 24).batch(0)
    assert np.array_equal(batch["source"][:21], blobs(21)[0])
    assert batch["labels"].tolist() == [0, 1, 2] * 8
    model = keras_cbp.DAN(dense_backbone(), 3, width=4)
    model.compile(jit_compile=False if keras.backend.backend() == "tensorflow" else "auto")
    model.fit(pair(make(), make(), 8), steps_per_epoch=4, verbose=0)
    assert model.step.numpy() == 4


@pytest.mark.once
def test_keras_cv_layers_run_in_the_pipeline(photos):
    plain, strong = (
        opened(
            photos / "lab", photos / "flat", 8, augment={"keras_cv": layers}, size=(16, 16)
        ).batch(0)
        for layers in ({}, {"RandAugment": {"rate": 1.0}})
    )
    assert strong["source"].dtype == "uint8" and strong["source"].shape == plain["source"].shape
    assert not np.array_equal(strong["source"], plain["source"])


def test_labels_beyond_the_classes_are_refused():
    with pytest.raises(InputError, match="0 to 2, but the model has 2"):
        pair(blobs(), blobs()[0]).open(None, 2)
