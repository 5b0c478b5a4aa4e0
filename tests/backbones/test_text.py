import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, write_siglip
from safetensors.numpy import load_file
from scipy.special import softmax
from tiny_siglip import LENGTH, WORDS, write_siglip_with_text

from keras_cbp import InputError
from keras_cbp.backbones import text
from keras_cbp.settings.backbone import Backbone

pytestmark = pytest.mark.once


def reference(folder, words, pad):
    """The published architecture, on one text, in float64."""
    weights = load_file(folder / "model.safetensors")

    def get(name):
        return weights[f"text_model.{name}"].astype("float64")

    def linear(x, name):
        return x @ get(f"{name}.weight").T + get(f"{name}.bias")

    def norm(x, name):
        x = x - x.mean(1, keepdims=True)
        x = x / np.sqrt((x**2).mean(1, keepdims=True) + 1e-6)
        return x * get(f"{name}.weight") + get(f"{name}.bias")

    padded = [*words[: LENGTH - 1], "<eos>", *[pad] * LENGTH][:LENGTH]
    x = get("embeddings.token_embedding.weight")[[WORDS.index(word) for word in padded]]
    x = x + get("embeddings.position_embedding.weight")
    for block in ("encoder.layers.0", "encoder.layers.1"):
        normal = norm(x, f"{block}.layer_norm1")
        parts = (np.hsplit(linear(normal, f"{block}.self_attn.{p}_proj"), 2) for p in "qkv")
        heads = [softmax(q @ k.T / 2, axis=1) @ v for q, k, v in zip(*parts, strict=True)]
        x = x + linear(np.hstack(heads), f"{block}.self_attn.out_proj")
        h = linear(norm(x, f"{block}.layer_norm2"), f"{block}.mlp.fc1")
        h = h / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))
        x = x + linear(h, f"{block}.mlp.fc2")
    vector = linear(norm(x, "final_layer_norm"), "head")[-1]
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize("pad", ["<pad>", "<eos>"])
def test_it_computes_what_the_weights_were_trained_for(tmp_path, pad):
    folder = write_siglip_with_text(tmp_path / "siglip", pad=pad)
    random = np.random.default_rng(0)
    texts = [list(random.choice(WORDS[3:-1], count)) for count in range(20)]
    texts.append(texts[3])
    found = text.embed(Backbone(name=str(folder)), [" ".join(each).title() for each in texts])
    assert found.dtype == "float32"
    assert np.allclose(found, [reference(folder, each, pad) for each in texts], atol=1e-5)


def test_a_text_is_encoded_once_until_the_model_changes(tmp_path, monkeypatch):
    folder = write_siglip_with_text(tmp_path / "siglip")
    settings = Backbone(name=str(folder))
    first = text.embed(settings, ["a cat", "a d\udcf6g"])
    with monkeypatch.context() as patch:
        patch.delattr(text, "_Tower")
        assert np.array_equal(text.embed(settings, ["a d\udcf6g", "A cat"]), first[::-1])
        assert text.embed(settings, []).shape == (0, 16)
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_text(tokenizer.read_text().replace('"cat"', '"kitten"'))
    assert not np.allclose(text.embed(settings, ["a cat"]), first[0], atol=1e-4)


def test_other_backbones_have_no_text(tmp_path):
    write_siglip(tmp_path / "images_only")
    whole = str(write_siglip_with_text(tmp_path / "whole"))
    for settings in (
        Backbone(name="small_cnn"),
        Backbone(name="keras_cv:resnet18"),
        Backbone(name=whole, pretrained=False),
        Backbone(name=str(tmp_path / "images_only")),
    ):
        assert not text.has_text(settings)
        with pytest.raises(InputError, match="cannot read text"):
            text.embed(settings, ["a cat"])


def test_it_needs_no_keras(tmp_path):
    script = (
        "import sys; sys.modules['keras'] = None; from keras_cbp.backbones import presets, text; "
        "settings = text.Backbone(name=sys.argv[1]); presets.weights_stamp(settings); "
        "print(settings.sees_whole_image, text.embed(settings, ['a cat']).shape)"
    )
    command = [sys.executable, "-c", script, write_siglip_with_text(tmp_path / "siglip")]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "True (1, 16)"
