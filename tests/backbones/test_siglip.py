import shutil

import numpy as np
import pytest
from helpers import array
from safetensors.numpy import load_file
from scipy.special import softmax

from keras_cbp import InputError, load_backbone

IMAGE = np.random.default_rng(0).uniform(0, 255, (28, 28, 3)).astype("float32")


def reference(weights, image):
    """The published architecture, on tensors laid out as PyTorch stores them."""

    def get(name):
        return weights[f"vision_model.{name}"]

    def linear(values, name):
        return values @ get(f"{name}.weight").reshape(-1, values.shape[-1]).T + get(f"{name}.bias")

    def norm(values, name):
        centred = values - values.mean(-1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(-1, keepdims=True) + 1e-6)
        return scaled * get(f"{name}.weight") + get(f"{name}.bias")

    def mlp(values, name):
        x = linear(values, f"{name}.fc1")
        return linear(x / 2 * (1 + np.tanh(0.797885 * (x + 0.044715 * x**3))), f"{name}.fc2")

    def attend(parts, name):
        heads = zip(*(np.split(part, 2, axis=1) for part in parts), strict=True)
        mixed = [softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) @ v for q, k, v in heads]
        return linear(np.concatenate(mixed, axis=1), f"{name}.out_proj")

    patches = (image / 127.5 - 1).reshape(4, 7, 4, 7, 3).transpose(0, 2, 4, 1, 3).reshape(16, -1)
    x = linear(patches, "embeddings.patch_embedding") + get("embeddings.position_embedding.weight")
    for block in ("encoder.layers.0", "encoder.layers.1"):
        normal = norm(x, f"{block}.layer_norm1")
        parts = [linear(normal, f"{block}.self_attn.{part}_proj") for part in "qkv"]
        x = x + attend(parts, f"{block}.self_attn")
        x = x + mlp(norm(x, f"{block}.layer_norm2"), f"{block}.mlp")
    x = norm(x, "post_layernorm")
    joined = (np.split(get(f"head.attention.in_proj_{kind}"), 3) for kind in ("weight", "bias"))
    inputs = zip((get("head.probe")[0], x, x), *joined, strict=True)
    pooled = attend([values @ matrix.T + bias for values, matrix, bias in inputs], "head.attention")
    return pooled + mlp(norm(pooled, "head.layernorm"), "head.mlp")


def test_it_computes_what_the_weights_were_trained_for(presets):
    model = load_backbone(presets["siglip"], image_size=28, precision="float32")
    expected = reference(load_file(f"{presets['siglip']}/model.safetensors"), IMAGE)
    assert np.allclose(array(model(IMAGE[None])), expected, atol=1e-4)


def test_it_takes_other_sizes(presets):
    small, large = (
        array(load_backbone(presets["siglip"], image_size=size, precision="float32")(grey))[0]
        for size in (28, 56)
        for grey in [np.full((1, size, size, 3), 200, "float32")]
    )
    assert np.corrcoef(small, large)[0, 1] > 0.95


@pytest.mark.once
def test_a_broken_download_is_named(presets, tmp_path):
    folder = shutil.copytree(presets["siglip"], tmp_path / "siglip")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be loaded"):
        load_backbone(str(folder), image_size=28)
