"""timm's MobileNetV3 in stock layers, up to its last feature map.

keras-hub's hides grouped convolutions in layers of its own, which train ten times more slowly.
"""

from itertools import count, takewhile

import keras
from keras import layers

from keras_cbp.backbones.tensors import Tensors
from keras_cbp.backends import Tensor

# Each stage's stride, and how many stages use ReLU before hard-swish. The weights tell the rest.
FAMILIES = {
    "mobilenetv3_small_": ((2, 2, 2, 1, 2), 2),
    "mobilenetv3_large_": ((1, 2, 2, 2, 1, 2), 3),
}


def network(family: str, tensors: Tensors, size: int, pretrained: bool) -> keras.Model:
    strides, plain_stages = FAMILIES[family]
    build = _Builder(tensors, pretrained)
    images = keras.Input((size, size, 3))
    maps = build.unit(images, "conv_stem", "bn1", "hard_silu", 2)
    for stage, stride in enumerate(strides):
        activation = "relu" if stage < plain_stages else "hard_silu"
        names = (f"blocks.{stage}.{number}" for number in count())
        for name in takewhile(lambda name: f"{name}.conv_dw.weight" in tensors, names):
            maps, stride = build.block(maps, name, activation, stride), 1
    last = f"blocks.{len(strides)}.0"
    maps = build.unit(maps, f"{last}.conv", f"{last}.bn1", "hard_silu")
    return keras.Model(images, maps, name="mobilenet")


class _Builder:
    def __init__(self, tensors: Tensors, pretrained: bool) -> None:
        self._tensors, self._pretrained = tensors, pretrained

    def block(self, inputs: Tensor, name: str, activation: str, stride: int) -> Tensor:
        norms = (f"{name}.bn{number}" for number in count(1))
        expands = f"{name}.conv_pwl.weight" in self._tensors
        maps = self.unit(inputs, f"{name}.conv_pw", next(norms), activation) if expands else inputs
        maps = self.unit(maps, f"{name}.conv_dw", next(norms), activation, stride)
        if f"{name}.se.conv_reduce.weight" in self._tensors:
            gates = layers.GlobalAveragePooling2D(keepdims=True)(maps)
            gates = self._dense(gates, f"{name}.se.conv_reduce", "relu")
            maps = layers.Multiply()(
                [maps, self._dense(gates, f"{name}.se.conv_expand", "hard_sigmoid")]
            )
        maps = self.unit(maps, f"{name}.conv_pw{'l' * expands}", next(norms))
        return layers.Add()([inputs, maps]) if maps.shape == inputs.shape and stride == 1 else maps

    def unit(
        self, maps: Tensor, name: str, norm: str, activation: str | None = None, stride: int = 1
    ) -> Tensor:
        """A convolution, batch normalisation and an activation."""
        filters, _, size, _ = self._tensors.shape(f"{name}.weight")
        # With a stride, Keras's "same" pads on one side only, and PyTorch on both.
        maps = layers.ZeroPadding2D(size // 2)(maps) if stride > 1 else maps
        shared = {
            "padding": "valid" if stride > 1 else "same",
            "use_bias": False,
            "name": _own(name),
        }
        if name.endswith("_dw"):
            layer, axes = layers.DepthwiseConv2D(size, stride, **shared), (2, 3, 0, 1)
        else:
            layer, axes = layers.Conv2D(filters, size, stride, **shared), (2, 3, 1, 0)
        normalisation = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=_own(norm))
        maps = normalisation(layer(maps))
        if self._pretrained:
            layer.set_weights([self._tensors[f"{name}.weight"].transpose(axes)])
            parts = ("weight", "bias", "running_mean", "running_var")
            normalisation.set_weights([self._tensors[f"{norm}.{part}"] for part in parts])
        return layers.Activation(activation)(maps) if activation else maps

    def _dense(self, values: Tensor, name: str, activation: str) -> Tensor:
        layer = layers.Conv2D(
            self._tensors.shape(f"{name}.weight")[0], 1, activation=activation, name=_own(name)
        )
        outputs = layer(values)
        if self._pretrained:
            kernel = self._tensors[f"{name}.weight"].transpose(2, 3, 1, 0)
            layer.set_weights([kernel, self._tensors[f"{name}.bias"]])
        return outputs


def _own(name: str) -> str:
    """As `backbone.frozen_stages` finds stages."""
    return name.replace("blocks.", "block").replace(".", "_")
