"""Copies of a model that compute the same: portable for deployment, or fast on this machine."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from keras_cbp.backbones import initialisers
from keras_cbp.backends import adapter
from keras_cbp.layers.fast_depthwise import FastDepthwiseConv2D
from keras_cbp.layers.fused_normalisation import FusedBatchNormalization


def policy_for(precision: str) -> str:
    fast = precision == "bfloat16" or (precision == "auto" and adapter().has_bfloat16())
    return "mixed_bfloat16" if fast else "float32"


def is_transformer(model: keras.Model) -> bool:
    return any("query" in weight.path for weight in model.weights)


def portable(model: keras.Model) -> keras.Model:
    """A float32 copy, without this package's layers."""

    def stock(layer: layers.Layer) -> type:
        is_own = isinstance(layer, FusedBatchNormalization | FastDepthwiseConv2D)
        return type(layer).__mro__[1] if is_own else type(layer)

    return _copy(model, "float32", stock)


def for_training(model: keras.Model, policy: str) -> keras.Model:
    """A copy in `policy`, with the layers that train fastest."""

    def fused(layer: layers.Layer) -> type:
        if FastDepthwiseConv2D.suits(layer):
            return FastDepthwiseConv2D
        fusable = _normalises_maps(layer) and layer.scale and layer.center and not layer.renorm
        return FusedBatchNormalization if fusable else type(layer)

    return _copy(model, policy, fused)


def for_inference(model: keras.Model, policy: str) -> keras.Model:
    """A copy in `policy`, with batch normalisation folded into the convolutions before it."""
    return _folded(model if policy == "float32" else _copy(model, policy, type))


def with_fast_backbone(model: keras.Model, policy: str) -> keras.Model:
    """A deployed model whose backbone alone is rewritten for inference; heads stay in float32."""

    def descend(layer: Any) -> Any:
        if layer.name == "backbone":
            return for_inference(layer, policy)
        return with_fast_backbone(layer, policy) if _is_graph(layer) else layer

    return keras.models.clone_model(model, clone_function=descend)


def _is_graph(layer: Any) -> bool:
    """Whether the model is no more than its layers. Other classes must be rebuilt from config."""
    name = type(layer).__name__
    return name in ("Functional", "Sequential", "ResNetBackbone")


def _normalises_maps(layer: Any) -> bool:
    return (
        type(layer) is layers.BatchNormalization
        and len(layer.input.shape) == 4
        and layer.axis in (-1, 3)
    )


def _copy(model: keras.Model, policy: str, class_of: Callable[[Any], Any]) -> keras.Model:
    pairs = []

    def clone(layer: Any) -> Any:
        if _is_graph(layer):
            return keras.models.clone_model(layer, clone_function=clone)
        if not isinstance(layer, layers.Layer):
            return type(layer).from_config(layer.get_config())
        if isinstance(layer, layers.TorchModuleWrapper):
            # Its config is a pickle, which Keras refuses to read.
            module = deepcopy(layer.module)
            return type(layer)(module, name=layer.name, output_shape=layer.output_shape)
        config = layer.get_config()
        # Pixels are rescaled exactly, whatever follows.
        if "dtype" in config or layer.dtype_policy.name != policy:
            config["dtype"] = "float32" if isinstance(layer, layers.Rescaling) else policy
        # A random initialiser would draw a seed, and so change the layers that are built next.
        if hasattr(layer, "kernel_initializer"):
            config |= dict.fromkeys(config.keys() & {"kernel_initializer"}, "zeros")
        pairs.append((class_of(layer).from_config(config), layer))
        return pairs[-1][0]

    with initialisers.skipped():
        copy = clone(model)
        if not copy.built:
            copy(keras.Input(input_shape(model)))
    for new, old in pairs:
        if hasattr(old, "kernel_initializer"):
            new.kernel_initializer = old.kernel_initializer
        for weight, original in zip(new.weights, old.weights, strict=True):
            weight.assign(ops.copy(original.value))
    return copy


def input_shape(model: keras.Model) -> tuple[Any, ...]:
    """The shape of one example."""
    if getattr(model, "inputs", None):
        return tuple(model.inputs[0].shape[1:])
    return tuple((model.get_build_config() or {}).get("input_shape", (None,))[1:])


def _folded(model: keras.Model) -> keras.Model:
    origins: dict[int, tuple[layers.Conv2D, Any, Any]] = {}

    def call(layer: Any, *args: Any, **kwargs: Any) -> Any:
        if args and id(args[0]) in origins and _normalises_maps(layer):
            convolution, inputs, _ = origins[id(args[0])]
            return _fold(convolution, layer, inputs)
        outputs = layer(*args, **kwargs)
        if type(layer) is layers.Conv2D and layer.activation is keras.activations.linear:
            origins[id(outputs)] = layer, args[0], outputs
        return outputs

    def descend(layer: Any) -> Any:
        return _folded(layer) if _is_graph(layer) else layer

    if not _is_graph(model) or isinstance(model, keras.Sequential):
        return model
    return keras.models.clone_model(model, clone_function=descend, call_function=call)


def _fold(convolution: layers.Conv2D, norm: layers.BatchNormalization, inputs: Any) -> Any:
    def value(weight: Any, default: float) -> Any:
        return default if weight is None else weight.numpy()

    gain = value(norm.gamma, 1) / np.sqrt(norm.moving_variance.numpy() + norm.epsilon)
    bias = (value(convolution.bias, 0) - norm.moving_mean.numpy()) * gain + value(norm.beta, 0)
    changes = {"use_bias": True, "kernel_initializer": "zeros", "name": f"{norm.name}_folded"}
    folded = layers.Conv2D.from_config(convolution.get_config() | changes)
    outputs = folded(inputs)
    folded.set_weights([convolution.kernel.numpy() * gain, bias])
    return outputs
