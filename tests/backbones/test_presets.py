import json
import os
import shutil

import keras
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, strategies
from safetensors.numpy import save_file
from tiny_siglip import write_siglip_with_text

from keras_cbp import InputError
from keras_cbp.backbones.presets import weights_stamp
from keras_cbp.backbones.tensors import Tensors
from keras_cbp.settings.backbone import Backbone

pytestmark = pytest.mark.once


def stamp(name):
    return weights_stamp(Backbone(name=str(name)))


def test_a_folders_stamp_follows_its_weights_alone(tmp_path):
    folder = write_siglip_with_text(tmp_path / "siglip")
    before = stamp(folder)
    (folder / "tokenizer.json").unlink()
    for name in ("tokenizer_config.json", "README.md"):
        (folder / name).write_text("{}")
    assert stamp(folder) == before
    os.utime(folder / "model.safetensors", (1, 1))
    assert stamp(folder) != before


def test_a_files_stamp_follows_its_content(tmp_path):
    model = keras.Sequential([keras.Input((8, 8, 3)), keras.layers.Conv2D(2, 3)])
    model.save(file := tmp_path / "own.keras")
    before = stamp(file)
    assert stamp(shutil.copy(file, tmp_path / "copy.keras")) == before
    model.layers[0].bias.assign([0.0, 1e-3])
    model.save(file)
    assert stamp(file) != before
    file.write_bytes(file.read_bytes()[:-100])
    for name in (file, tmp_path / "missing.keras"):
        with pytest.raises(InputError, match="cannot be loaded"):
            stamp(name)


@pytest.mark.parametrize("dtype", ["float32", "float16", ml_dtypes.bfloat16])
def test_tensors_and_rows_are_read_in_float32(tmp_path, dtype):
    table = np.arange(12).reshape(4, 3).astype(dtype)
    save_file({"a.table": table, "b.other": table + 1}, tmp_path / "file")
    tensors, numbers = Tensors([tmp_path / "file"], "a."), np.array([[3, 1], [1, 0]])
    assert tensors["table"].dtype == "float32" and np.array_equal(tensors["table"], table)
    assert np.array_equal(tensors.rows("table", numbers), table[numbers])


@given(strategies.floats(0, 0.999), strategies.binary(max_size=3))
def test_a_file_cut_anywhere_is_refused(tmp_path_factory, share, filler):
    file = tmp_path_factory.getbasetemp() / "cut.safetensors"
    save_file({"table": np.ones(20, "float32")}, file)
    content = file.read_bytes()[:-4]
    file.write_bytes(content[: int(share * len(content))] + filler)
    with pytest.raises(InputError, match="damaged or cut short"):
        Tensors([file])


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("google/siglip2-base-patch16-224", True),
        ("hf://google/vit-base-patch16-224", True),
        ("facebook/dinov2-small", False),
        ("timm/resnet50.tv_in1k", False),
        ("models/siglip.keras", False),
    ],
)
def test_the_framing_of_named_backbones(name, whole):
    assert Backbone(name=name).sees_whole_image == whole


@pytest.mark.parametrize(
    ("config", "whole"),
    [
        ({"size": {"height": 224, "width": 224}}, True),
        ({"size": 224, "do_center_crop": False}, True),
        ({"size": 256, "do_center_crop": True}, False),
        ({"size": {"shortest_edge": 256}}, False),
    ],
)
def test_a_folder_says_its_own_framing(tmp_path, config, whole):
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config))
    assert Backbone(name=str(tmp_path)).sees_whole_image == whole


def test_a_keras_preset_is_framed_as_its_family(presets):
    whole = {name for name, folder in presets.items() if Backbone(name=folder).sees_whole_image}
    assert whole == {"vit", "siglip"}
