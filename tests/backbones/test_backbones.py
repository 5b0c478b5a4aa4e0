import json
import subprocess
import sys

import keras
import numpy as np
import pytest
from helpers import ROOT, array, stripes, values

import keras_cbp
from keras_cbp import InputError, load_backbone
from keras_cbp.backbones import rewriting

pytestmark = pytest.mark.optimised
RANDOM = np.random.default_rng(0)
LABELS = np.arange(8) % 2
IMAGES = np.stack([stripes(label, RANDOM, 28) for label in LABELS])


def with_lived_in_statistics(model):
    random = np.random.default_rng(0)
    for weight in model.weights:
        if weight.name in ("moving_mean", "moving_variance", "gamma", "beta"):
            weight.assign(random.uniform(0.5, 1.5, weight.shape))
    return model


@pytest.mark.parametrize(("name", "pixel"), [("resnet", 0.485), ("dinov2", 0.485), ("vit", 0.5)])
def test_each_family_has_its_own_preprocessing(presets, name, pixel):
    model = load_backbone(presets[name], image_size=28, precision="float32")
    normalised = array(model.layers[1](np.full((1, 1, 1, 3), 255 * pixel, "float32")))
    assert abs(normalised[0, 0, 0, 0]) < 1e-5 and model.output.shape[-1] == 16


@pytest.mark.once
def test_a_transformers_folder_says_how_to_normalise(tmp_path):
    config = {
        "model_type": "vit",
        "image_size": 28,
        "patch_size": 14,
        "num_hidden_layers": 1,
        "hidden_size": 8,
        "num_attention_heads": 1,
        "intermediate_size": 8,
        "hidden_dropout_prob": 0,
        "attention_probs_dropout_prob": 0,
        "qkv_bias": True,
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "preprocessor_config.json").write_text(
        json.dumps({"image_mean": [0.2] * 3, "image_std": [0.1] * 3})
    )
    model = load_backbone(str(tmp_path), image_size=28, pretrained=False)
    assert np.allclose(array(model.layers[1](np.full((1, 1, 1, 3), 255.0))), 8)


@pytest.mark.once
def test_keras_cv_and_keras_files(tmp_path):
    model = load_backbone("keras_cv:resnet18", pretrained=False, image_size=32)
    assert model(np.zeros((1, 32, 32, 3))).shape == (1, 1, 1, 512)
    own = keras.Sequential([keras.Input((28, 28, 3)), keras.layers.Conv2D(2, 3)])
    own.save(tmp_path / "own.keras")
    loaded = load_backbone(str(tmp_path / "own.keras"), image_size=28, precision="float32")
    assert np.allclose(array(loaded(IMAGES)), array(own(IMAGES)))
    with pytest.raises(InputError, match="backbone.image_size"):
        load_backbone(str(tmp_path / "own.keras"))


@pytest.mark.parametrize(("policy", "tolerance"), [("float32", 1e-5), ("mixed_bfloat16", 3e-2)])
def test_folding_keeps_the_outputs(presets, policy, tolerance):
    model = rewriting.portable(
        with_lived_in_statistics(load_backbone(presets["resnet"], image_size=28))
    )
    fast = rewriting.for_inference(model, policy)
    expected, found = (array(keras.ops.cast(each(IMAGES), "float32")) for each in (model, fast))
    assert not any(weight.name == "moving_mean" for weight in fast.weights)
    assert np.abs(found - expected).max() < tolerance * np.abs(expected).max()


@pytest.mark.parametrize("name", ["resnet", "dinov2", "siglip"])
def test_fine_tuning_in_bfloat16_survives_saving(presets, name, tmp_path):
    backbone = load_backbone(presets[name], image_size=28, precision="bfloat16", frozen_stages=1)
    model = keras_cbp.CBPUDA(backbone, 2, width=8, negatives=16, extractor_rate=0.1)
    model.compile()
    before = values(backbone.weights)
    model.fit(keras_cbp.pair((IMAGES, LABELS), IMAGES, 4), steps_per_epoch=2, verbose=0)
    moved = [
        not np.array_equal(*pair) for pair in zip(before, values(backbone.weights), strict=True)
    ]
    assert not any(moved[: len(moved) // 3]) and sum(moved) > len(moved) / 3
    model.save(tmp_path / "model.keras")
    loaded = keras_cbp.load_model(tmp_path / "model.keras")
    assert all(map(np.array_equal, values(model.weights), values(loaded.weights), strict=True))
    assert len(loaded.trainable_weights) == len(model.trainable_weights)
    plain = model.classifier()
    assert "bfloat16" not in plain.to_json() and "keras_cbp" not in plain.to_json()


def test_the_min_max_papers_network_aligns_its_8_by_8_maps():
    model = keras_cbp.MinMax(load_backbone("minmax_cnn", filters=4), 2, width=0, on_maps=True)
    model.compile()
    logs = model.fit(
        keras_cbp.pair((IMAGES, LABELS), 255 - IMAGES, 4), steps_per_epoch=2, verbose=0
    )
    assert model.maps_shape == (8, 8, 4) and 0 < logs.history["kl"][0] < np.inf


@pytest.mark.once
@pytest.mark.parametrize("name", ["small_cnn", "resnet", "siglip"])
def test_a_clone_starts_from_random_kernels(presets, name):
    clone = keras.models.clone_model(load_backbone(presets.get(name, name), image_size=28))
    kernels = values(weight for weight in clone.weights if weight.name == "kernel")
    assert kernels and all(kernel.std() > 0 for kernel in kernels)


@pytest.mark.once
def test_pretrained_weights_are_not_drawn_first(presets, monkeypatch):
    def counting(shape, *args, **kwargs):
        drawn.append(shape)
        return keras.ops.zeros(shape)

    drawn = []
    for name in ("normal", "truncated_normal", "uniform"):
        monkeypatch.setattr(f"keras.src.backend.random.{name}", counting)
    load_backbone(presets["siglip"], image_size=28)
    assert drawn == []
    load_backbone(presets["siglip"], image_size=28, pretrained=False)
    assert (7, 7, 3, 16) in drawn


@pytest.mark.once
@pytest.mark.parametrize(
    ("units", "activation", "loss"),
    [(3, "softmax", None), (1, "sigmoid", None), (3, None, "categorical_crossentropy")],
)
def test_a_classifier_is_no_backbone(tmp_path, units, activation, loss):
    images = keras.Input((8, 8, 3))
    model = keras.Model(images, keras.layers.Dense(units, activation)(images[:, 0, 0] / 255))
    model.compile(loss=loss)
    model.save(tmp_path / "own.keras")
    with pytest.raises(InputError, match="is a classifier"):
        load_backbone(str(tmp_path / "own.keras"), image_size=8)


@pytest.mark.once
def test_nor_is_a_runs_model(finished):
    with pytest.raises(InputError, match="is a classifier"):
        load_backbone(str(finished / "model.keras"), image_size=16)


@pytest.mark.once
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("small_cnn", {"filters": 10**6}),
        ("small_cnn", {"image_size": 10**6}),
        ("digit_cnn", {"filters": 512, "image_size": 2048}),
        ("siglip", {"image_size": 2048}),
    ],
)
def test_absurd_sizes_are_refused(presets, name, settings):
    with pytest.raises(InputError, match=f"backbone.{next(iter(settings))}"):
        load_backbone(presets.get(name, name), **settings)


@pytest.mark.once
def test_a_model_with_keras_cv_layers_opens_where_tensorflow_is_hidden(tmp_path):
    import keras_cv

    network = keras_cv.models.DenseNetBackbone(
        stackwise_num_repeats=[1, 1], include_rescaling=True, input_shape=(16, 16, 3)
    )
    keras.Sequential([keras.Input((16, 16, 3)), network]).save(tmp_path / "model.keras")
    script = (
        "import sys; from keras_cbp.cli import startup; startup.start('jax'); "
        "import keras, keras_hub; assert 'tensorflow' not in sys.modules; "
        "print(keras.saving.load_model(sys.argv[1]).count_params())"
    )
    command = [sys.executable, "-c", script, tmp_path / "model.keras"]
    assert int(subprocess.check_output(command, cwd=ROOT)) == network.count_params()


def test_a_copys_weights_are_its_own():
    """They may share memory with the original's, and with each other, until one is written to."""
    model = load_backbone("small_cnn", filters=3)
    copy, before = rewriting.portable(model), values(model.weights)
    optimiser = keras.optimizers.SGD(1.0)
    weights = model.trainable_weights
    optimiser.apply([keras.ops.ones(weight.shape) for weight in weights], weights)
    assert np.allclose(weights[0].numpy(), before[0] - 1)
    assert all(map(np.array_equal, values(copy.weights), before, strict=True))
