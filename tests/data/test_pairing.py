import keras
import numpy as np
import pytest
from helpers import blobs, dense_backbone, write_classes

import keras_cbp
from keras_cbp import InputError, pair
from keras_cbp.data.reading.decoding import decode
from keras_cbp.settings.augmentation import PHOTOS, Frame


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


@pytest.mark.once
def test_labels_add_to_a_batch_and_change_nothing_else(photos, tmp_path):
    few = write_classes(tmp_path / "few", ["Rust", "blight"], 2, seed=5)
    options = {"batch_size": 12, "augment": {"texture": 0.5}, "size": (14, 14)}
    plain = opened(photos / "lab", photos / "flat", **options).batch(3)
    data = opened(photos / "lab", photos / "flat", labels=few, **options)
    batch = data.batch(3)
    assert data.classes == ["healthy", "rust", "blight"] and data.frame == Frame((16, 16), True)
    assert all(np.array_equal(value, batch[key]) for key, value in plain.items())
    added = {key: len(batch[key]) for key in batch.keys() - plain.keys()}
    assert added == {f"labelled{end}": 4 for end in ("", "_labels", "_view", "_texture")}
    truth = {
        decode(str(file), data.frame).tobytes(): file.parent.name.lower()
        for file in few.glob("*/*")
    }
    drawn = zip(batch["labelled"], batch["labelled_labels"], strict=True)
    assert {image.tobytes(): data.classes[label] for image, label in drawn} == truth


@pytest.mark.once
def test_hosts_and_devices_share_the_labelled_images_evenly():
    points, labels = blobs(9)
    data = opened(blobs(), blobs()[0], 16, labels=(points, np.where(labels == 0, -1, labels)))
    data.devices = 4
    whole = data.batch(2)
    parts = [data.batch(2, part) for part in (slice(0, 8), slice(8, 16))]
    assert len(whole["labelled"]) == 8 and set(whole["labelled_labels"]) == {1, 2}
    assert all(np.array_equal(np.concatenate([p[key] for p in parts]), whole[key]) for key in whole)


@pytest.mark.once
def test_augment_changes_the_default_as_in_a_recipe(photos):
    data = pair(photos / "lab", photos / "flat", augment={"colour": 0.2})
    assert data.augment == PHOTOS.model_copy(update={"colour": 0.2})
    assert not pair(blobs(), augment={"colour": 0.2}).augment.flip


@pytest.mark.once
def test_two_pixel_scales_are_refused(photos):
    x, y = np.random.default_rng(0).integers(0, 256, (8, 16, 16, 3), "uint8"), np.arange(8) % 2
    for source, target in [(x / 255, photos / "flat"), (x, x / 255), (x / 255, x / 127.5 - 1)]:
        with pytest.raises(InputError, match="one scale"):
            opened((source, y), target, size=(14, 14))
    with pytest.raises(InputError, match="0 to 1 in the labelled set"):
        opened((x, y), x, labels=(x / 255, y))
    unit = opened((x / 255, y), x / 510)
    assert unit.batch(0)["target"].max() <= 0.5 and not unit.takes_bytes
    assert opened((x, y), x).takes_bytes
    assert opened((x * 1.0, y), photos / "flat", size=(14, 14)).batch(0)["source"].max() == 255


@pytest.mark.once
@pytest.mark.parametrize("batch_size", [1, -4, 10**9, 8.5, "8", None])
def test_absurd_batch_sizes(batch_size):
    with pytest.raises(InputError, match="batch_size must be"):
        pair(blobs(), batch_size=batch_size)
