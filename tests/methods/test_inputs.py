"""`predict`, `evaluate` and `validation_data` take what `pair` takes."""

import keras
import numpy as np
import pytest
from helpers import CLASSES, array, write_classes
from PIL import Image

import keras_cbp
from keras_cbp import InputError
from keras_cbp.settings.augmentation import Frame


@pytest.fixture(scope="module")
def fitted(photos):
    keras.utils.set_random_seed(0)
    backbone = keras_cbp.load_backbone("small_cnn", image_size=21, filters=2, precision="float32")
    model = keras_cbp.SourceOnly(backbone, 2)
    model.compile()
    data = keras_cbp.pair(photos / "lab", photos / "field", 8)
    options = {"validation_data": photos / "field", "validation_batch_size": 8}
    return model, model.fit(data, epochs=2, steps_per_epoch=3, verbose=0, **options).history


class Batches(keras.utils.PyDataset):
    def __init__(self, images, labels):
        super().__init__()
        self.batches = [(images[:7], labels[:7]), (images[7:], labels[7:])]

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return self.batches[index]


def test_every_form_gives_the_same_scores_and_rows(fitted, photos, tmp_path):
    model, history = fitted
    files = sorted(photos.glob("field/*/*"))
    # They are of 24 pixels, which is the size at which this model stores files.
    images = np.stack([np.array(Image.open(file)) for file in files])
    names = [file.parent.name for file in files]
    labels = np.array([CLASSES.index(name) for name in names])
    listing = tmp_path / "labels.csv"
    listing.write_text("".join(f"{file},{file.parent.name}\n" for file in files))
    expected = array(model(images))
    scores = -np.log(expected[np.arange(20), labels]).mean(), np.mean(expected.argmax(1) == labels)
    assert np.allclose([history["val_loss"][-1], history["val_accuracy"][-1]], scores, atol=1e-5)
    for data in (photos / "field", str(listing), (images, names), Batches(images, labels)):
        assert np.allclose(model.predict(data, 8, verbose=0), expected, atol=1e-5)
        assert np.allclose(model.evaluate(data, batch_size=8, verbose=0), scores, atol=1e-5)
    weighted = model.evaluate(images, labels, 8, 0, sample_weight=np.full(20, 2.0))
    assert np.isclose(weighted[0], 2 * scores[0], atol=1e-5)


@pytest.mark.once
def test_what_the_source_was_like_is_saved_and_other_classes_are_refused(fitted, tmp_path):
    fitted[0].save(tmp_path / "model.keras")
    model = keras_cbp.load_model(tmp_path / "model.keras")
    assert model.classes == list(CLASSES) and model.frame == Frame((24, 24), True)
    assert model.takes_bytes
    other = keras_cbp.pair(write_classes(tmp_path / "other", ("rust", "scab")), None, 8)
    with pytest.raises(InputError, match="has learned the classes healthy, rust"):
        model.fit(other)
    with pytest.raises(InputError, match="A pair is for training"):
        model.evaluate(other)


@pytest.mark.once
def test_the_features_come_with_the_probabilities(fitted):
    model = fitted[0]
    images = np.random.default_rng(0).uniform(0, 255, (3, 21, 21, 3)).astype("float32")
    probabilities, _, features = model.inspect(images)
    assert np.allclose(features, array(model.backbone(images)).mean((1, 2)), atol=1e-6)
    found = model.classifier(with_features=True)(images)
    assert np.allclose(found[0], probabilities, atol=1e-5)
    assert np.allclose(found[1], features, atol=1e-5)


@pytest.mark.once
def test_renamed_classes_are_scored_under_their_old_names(fitted, photos, tmp_path):
    fitted[0].save(tmp_path / "model.keras")
    model = keras_cbp.load_model(tmp_path / "model.keras")
    model.classes, model.aliases = ["healthy", "sick"], {"healthy": "healthy", "rust": "sick"}
    model.save(tmp_path / "renamed.keras")
    found = keras_cbp.load_model(tmp_path / "renamed.keras").evaluate(photos / "field", verbose=0)
    assert np.allclose(found, fitted[0].evaluate(photos / "field", verbose=0), atol=1e-6)
