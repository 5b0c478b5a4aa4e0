import keras
import numpy as np
import pytest
from helpers import write_classes

from keras_cbp import InputError, pair
from keras_cbp.data.batching.inputs import one_pass
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.decoding import decode
from keras_cbp.settings.augmentation import Frame

FRAME = Frame((8, 8))
X = np.random.default_rng(0).integers(0, 256, (7, 8, 8, 3), "uint8")
Y = np.arange(7) % 3


def whole(data, classes=None, labelled=True):
    examples, labels = zip(*one_pass(data, FRAME, classes, 3, labelled), strict=True)
    return np.concatenate(examples), np.concatenate(labels).tolist() if labelled else None


class Batches(keras.utils.PyDataset):
    num_batches = 2

    def __init__(self, images):
        super().__init__()
        self.images = images

    def __getitem__(self, index):
        return self.images[4 * index : 4 * index + 4], np.eye(3)[Y[4 * index : 4 * index + 4]]


@pytest.mark.once
@pytest.mark.parametrize("images", [X, X[..., 0], X[..., 0].astype("float32"), X[..., :1]])
def test_arrays_and_streams_give_the_same_pass(images):
    import tensorflow as tf

    single = tf.data.Dataset.from_tensor_slices((images, Y))
    for data in (
        (images, Y),
        (list(images), np.eye(3)[Y]),
        Batches(images),
        single,
        single.batch(5),
    ):
        examples, labels = whole(data)
        assert np.array_equal(examples, images) and labels == Y.tolist()
    bare = tf.data.Dataset.from_tensor_slices(images)
    for data in (images, bare, bare.batch(5)):
        assert np.array_equal(whole(data, labelled=False)[0], images)
        with pytest.raises(InputError, match="need labels"):
            whole(data)
    paired = pair(single.batch(5), bare.batch(5), 7)
    paired.open(FRAME.size)
    assert np.array_equal(paired.batch(0)["target"], images)


@pytest.mark.skipif(keras.backend.backend() != "torch", reason="needs torch")
def test_a_data_loader_gives_channels_last_pixels():
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    first = torch.tensor(X).permute(0, 3, 1, 2)
    for images, size in [(first / 255, 4), (first, 2), (first.float(), 7), (first / 255, None)]:
        loader = DataLoader(TensorDataset(images, torch.tensor(Y)), size)
        examples, labels = whole(loader)
        assert np.allclose(examples, X, atol=1e-3) and labels == Y.tolist()
        paired = pair(loader, X, 7)
        paired.open(FRAME.size)
        assert np.allclose(paired.batch(0)["source"], X, atol=1e-3)
    with pytest.raises(InputError, match="Remove Normalize"):
        whole(DataLoader(first / 127.5 - 1, 4), labelled=False)
    with pytest.raises(InputError, match="DataLoader"):
        whole(TensorDataset(first))


@pytest.mark.once
def test_files_come_sorted_or_as_listed_with_classes_by_name(tmp_path):
    write_classes(tmp_path / "d", ["b", "a", "later"], 2)
    files = sorted(tmp_path.glob("d/*/*"))
    pixels = np.stack([decode(str(file), FRAME) for file in files])
    classes = Classes(["B", "A"])
    assert np.array_equal(whole(tmp_path / "d", labelled=False)[0], pixels)
    assert np.array_equal(whole(files[::-1], labelled=False)[0], pixels[::-1])
    examples, labels = whole(tmp_path / "d", classes)
    assert np.array_equal(examples, pixels[:4]) and labels == [1, 1, 0, 0]
    (tmp_path / "l.csv").write_text(f"path,label\n{files[3]},b\n{files[5]},\n{files[0]},a\n")
    examples, labels = whole(tmp_path / "l.csv", classes)
    assert np.array_equal(examples, pixels[[3, 0]]) and labels == [0, 1]
    with pytest.raises(InputError, match="only numbers"):
        whole(tmp_path / "d")
    files[1].write_text("damaged")
    assert whole(tmp_path / "d", classes)[1] == [1, 0, 0]
    with pytest.raises(InputError, match=files[1].name):
        whole(tmp_path / "d", labelled=False)


@pytest.mark.once
@pytest.mark.parametrize("data", [None, 3, {"x": X}, [], (X, Y[:3]), (X, Y / 2), iter(X), Y])
def test_what_is_no_data_is_refused(data):
    with pytest.raises(InputError):
        whole(data)
