"""Features through OpenVINO, against the Keras models that they stand for."""

import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import array

from keras_cbp import InputError
from keras_cbp.backbones import openvino_runner, transformer
from keras_cbp.data import cache
from keras_cbp.runs.features import FrozenBackbone
from keras_cbp.settings.augmentation import Frame
from keras_cbp.settings.backbone import Backbone

pytestmark = pytest.mark.usefixtures("empty_cache")
IMAGES = np.random.default_rng(0).integers(0, 256, (12, 32, 32, 3), "uint8")


def frozen(name, precision, **settings):
    backbone = Backbone(name=name, image_size=28, precision=precision, **settings)
    return FrozenBackbone(backbone, Frame((32, 32)))


def errors(extractor):
    """Each image's distance from Keras's features, as a share of how much images differ."""
    expected = array(extractor.model(IMAGES[:, 2:30, 2:30].astype("float32")))
    spread = np.linalg.norm(expected - expected.mean(axis=0), axis=1).mean()
    return np.linalg.norm(extractor.of_images(IMAGES) - expected, axis=1) / spread


def dinov2(folder, loudness=0):
    """With registers, random scales, and from the first block on a channel as loud as given."""
    from keras_hub import models

    shape, random = (28, 28, 3), np.random.default_rng(0)
    model = models.DINOV2Backbone(
        7, 3, 64, 2, 128, num_register_tokens=2, image_shape=shape, position_embedding_shape=shape
    )
    for weight in model.weights:
        centre = "gamma" in weight.path or "lambda" in weight.path
        weight.assign(random.normal(centre, 0.1, weight.shape))
    model.encoder.layers[0].mlp.fc2.bias.assign(loudness * np.eye(64)[5])
    model.save_to_preset(str(folder))
    return str(folder)


def test_float32_is_siglip(presets):
    assert errors(frozen(presets["siglip"], "openvino_float32")).max() < 1e-3


@pytest.mark.once
@pytest.mark.parametrize("tokens", ["class", "class_and_patches"])
def test_float32_is_dinov2(tmp_path, tokens):
    assert errors(frozen(dinov2(tmp_path / "m"), "openvino_float32", tokens=tokens)).max() < 1e-3


@pytest.mark.once
@pytest.mark.parametrize("precision", ["int8", "int8_bfloat16"])
def test_int8_is_close_and_depends_on_the_image_alone(presets, tmp_path, precision):
    for name in (presets["siglip"], dinov2(tmp_path / "m")):
        extractor = frozen(name, precision)
        assert 1e-3 < errors(extractor).mean() < 0.1
        assert np.array_equal(extractor._runner(IMAGES[3:4]), extractor.of_images(IMAGES)[3:4])


@pytest.mark.once
def test_int8_gives_the_same_features_on_a_cpu_whose_sums_overflow(presets, tmp_path):
    here = frozen(presets["siglip"], "int8")
    expected = here.of_images(IMAGES)
    np.save(tmp_path / "images.npy", IMAGES[:, 2:30, 2:30])
    code = """
import keras, keras_hub, numpy as np, keras_cbp.backbones.loading
from keras_cbp.backbones.openvino_runner import Runner
runner = Runner("old", "int8", 28, False, lambda: keras.saving.load_model("model.keras"))
np.save("features.npy", runner(np.load("images.npy")))
"""
    here.model.save(tmp_path / "model.keras")
    env = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", code], env=env, cwd=tmp_path, check=True)
    distance = np.linalg.norm(np.load(tmp_path / "features.npy") - expected)
    assert distance < 0.1 * np.linalg.norm(expected - expected.mean(axis=0))


@pytest.mark.once
def test_the_rotation_saves_a_model_with_a_loud_channel(tmp_path, monkeypatch):
    rotated = errors(frozen(dinov2(tmp_path / "a", 20), "int8")).mean()
    monkeypatch.setattr(transformer.Transformer, "rotated", lambda weights: weights)
    assert errors(frozen(dinov2(tmp_path / "b", 20), "int8")).mean() > 5 * rotated


@pytest.mark.once
def test_a_cached_graph_needs_no_model_and_a_damaged_one_is_made_again(presets):
    first = frozen(presets["siglip"], "int8")
    expected = first.of_images(IMAGES)
    second = frozen(presets["siglip"], "int8")
    assert np.array_equal(second._runner(IMAGES), expected) and "model" not in vars(second)
    (graph,) = cache.root().glob("compiled/*/graph.bin")
    graph.write_bytes(bytes(graph.stat().st_size))
    assert np.array_equal(frozen(presets["siglip"], "int8")._runner(IMAGES), expected)


@pytest.mark.once
def test_precisions_never_share_features(presets):
    names = ("float32", "bfloat16", "int8", "int8_bfloat16", "openvino_float32")
    assert len({frozen(presets["siglip"], each).kind.name for each in names}) == len(names)


@pytest.mark.once
def test_other_networks_are_refused(presets):
    with pytest.raises(InputError, match="SigLIP and DINOv2"):
        frozen(presets["vit"], "int8").of_images(IMAGES)
    with pytest.raises(InputError, match="needs a frozen backbone"):
        Backbone.parse({"precision": "int8", "frozen": False}, "backbone")
    assert openvino_runner.precision_for(Backbone(name=presets["siglip"])) is None


@pytest.mark.once
def test_no_telemetry_is_loaded_and_an_old_cpu_gets_float32(tmp_path):
    """A stand-in for the package that reports, so that a failure sends nothing."""
    (tmp_path / "openvino_telemetry.py").write_text("raise SystemExit('telemetry')")
    code = "from keras_cbp.backbones.openvino_runner import *; print(precision_for(Backbone()))"
    env = os.environ | {"PYTHONPATH": str(tmp_path), "ONEDNN_MAX_CPU_ISA": "AVX2"}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    expected = "openvino_float32" if openvino_runner.precision_for(Backbone()) else "None"
    assert result.stdout.strip() == expected, result.stderr
