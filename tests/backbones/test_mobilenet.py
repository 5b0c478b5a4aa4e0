import json

import keras
import numpy as np
import pytest
from helpers import array, gradient
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import save_file

from keras_cbp import load_backbone
from keras_cbp.backbones import rewriting
from keras_cbp.layers.fast_depthwise import FastDepthwiseConv2D

IMAGE = np.random.default_rng(0).uniform(0, 255, (64, 64, 3)).astype("float32")
# Name, expansion, kernel, stride, outputs, squeezed to, and whether it uses hard-swish.
BLOCKS = [
    ("0.0", None, 3, 2, 4, 2, False),
    ("1.0", 8, 3, 2, 6, None, False),
    ("1.1", 8, 3, 1, 6, None, False),
    ("2.0", 8, 5, 2, 6, 3, True),
    ("3.0", 10, 5, 1, 8, 3, True),
    ("4.0", 8, 5, 2, 8, None, True),
]


class Reference:
    """timm's forward pass in NumPy, which draws each weight as it is needed."""

    def __init__(self):
        self.weights, self._random = {}, np.random.default_rng(1)
        x = self.unit((IMAGE / 255 - 0.4) / 0.25, "conv_stem", "bn1", 4, 3, 2, self.swish)
        for name, wide, size, stride, outputs, squeezed, swishes in BLOCKS:
            name, y, act = f"blocks.{name}", x, self.swish if swishes else self.relu
            norms = iter(f"{name}.bn{number}" for number in (1, 2, 3))
            if wide:
                y = self.unit(y, f"{name}.conv_pw", next(norms), wide, 1, 1, act)
            y = self.unit(y, f"{name}.conv_dw", next(norms), None, size, stride, act)
            if squeezed:
                gate = self.relu(self.linear(y.mean((0, 1)), f"{name}.se.conv_reduce", squeezed))
                y = y * self.gate(self.linear(gate, f"{name}.se.conv_expand", y.shape[-1]))
            y = self.unit(y, f"{name}.conv_pw{'l' if wide else ''}", next(norms), outputs, 1, 1)
            x = x + y if x.shape == y.shape else y
        self.maps = self.unit(x, "blocks.5.0.conv", "blocks.5.0.bn1", 12, 1, 1, self.swish)

    def draw(self, name, *shape, low=-0.6):
        self.weights[name] = self._random.uniform(low, low + 1.2, shape).astype("float32")
        return self.weights[name]

    def unit(self, x, name, norm, outputs, size, stride, act=lambda x: x):
        padded = np.pad(x, [(size // 2,) * 2] * 2 + [(0, 0)])
        windows = sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]
        shape = (outputs, x.shape[-1]) if outputs else (x.shape[-1], 1)
        kernel = self.draw(f"{name}.weight", *shape, size, size)
        x = np.einsum("yxcij,ocij->yxo" if outputs else "yxcij,coij->yxc", windows, kernel)
        mean, bias = (self.draw(f"{norm}.{part}", shape[0]) for part in ("running_mean", "bias"))
        spread, gain = (
            self.draw(f"{norm}.{p}", shape[0], low=0.5) for p in ("running_var", "weight")
        )
        return act((x - mean) / np.sqrt(spread + 1e-5) * gain + bias)

    def linear(self, x, name, outputs):
        kernel = self.draw(f"{name}.weight", outputs, len(x), 1, 1)
        return kernel[..., 0, 0] @ x + self.draw(f"{name}.bias", outputs)

    def relu(self, x):
        return np.maximum(x, 0)

    def gate(self, x):
        return np.clip(x / 6 + 0.5, 0, 1)

    def swish(self, x):
        return x * self.gate(x)


def test_it_computes_what_timm_does_and_is_saved_in_stock_layers(tmp_path, capsys):
    reference = Reference()
    save_file(reference.weights, tmp_path / "model.safetensors")
    statistics = {"mean": [0.4] * 3, "std": [0.25] * 3}
    config = {"architecture": "mobilenetv3_small_050", "pretrained_cfg": statistics}
    (tmp_path / "config.json").write_text(json.dumps(config))
    model = load_backbone(str(tmp_path), image_size=64, frozen_stages=2)
    assert not capsys.readouterr().out
    stock = rewriting.portable(model)
    for each in (model, stock, rewriting.for_inference(stock, "float32")):
        assert np.allclose(array(each(IMAGE[None]))[0], reference.maps, atol=1e-4)
    assert "FastDepthwise" in model.to_json() and "keras_cbp" not in stock.to_json()
    assert model.trainable_weights[0].path.startswith("block2_0_conv_pw")


@pytest.mark.parametrize(("stride", "padding"), [(1, "same"), (2, "valid")])
@pytest.mark.parametrize("size", [9, 10])
def test_the_fast_depthwise_gradients_are_the_stock_ones(stride, padding, size):
    random = np.random.default_rng(0)
    maps = random.normal(size=(2, size, size + 1, 3)).astype("float32")
    kernel = random.normal(size=(5, 5, 3, 1)).astype("float32")

    def gradients(kind):
        layer = kind(5, stride, padding, use_bias=False)
        layer.build(maps.shape)

        def loss(maps, kernel):
            return keras.ops.sum(keras.ops.sin(layer.stateless_call([kernel], [], maps)[0]))

        return gradient(loss, maps, kernel)

    stock = gradients(keras.layers.DepthwiseConv2D)
    for found, expected in zip(gradients(FastDepthwiseConv2D), stock, strict=True):
        assert np.allclose(found, expected, atol=1e-4)
