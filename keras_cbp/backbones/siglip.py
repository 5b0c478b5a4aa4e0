"""SigLIP's image encoder from a Hugging Face folder. keras-hub has the model but no reader."""

import math
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_cbp.backbones.presets import Preset
from keras_cbp.backbones.tensors import Tensors

# A configuration names only what differs from the base model.
_BASE = {
    "patch_size": 16,
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "layer_norm_eps": 1e-6,
}


def image_encoder(preset: Preset, size: int, pretrained: bool) -> keras.Model:
    import keras_hub

    shape = _BASE | preset.config.get("vision_config", {})
    model = keras_hub.models.SigLIPVisionEncoder(
        patch_size=shape["patch_size"],
        hidden_dim=shape["hidden_size"],
        num_layers=shape["num_hidden_layers"],
        num_heads=shape["num_attention_heads"],
        intermediate_dim=shape["intermediate_size"],
        layer_norm_epsilon=shape["layer_norm_eps"],
        image_shape=(size, size, 3),
        dtype="float32",
    )
    if pretrained:
        _Weights(preset.tensors("vision_model.")).fill(model)
    return model


class _Weights:
    """PyTorch stores a matrix as (outputs, inputs), and Keras the other way round."""

    def __init__(self, tensors: Tensors) -> None:
        self._tensors = tensors

    def fill(self, model: keras.Model) -> None:
        kernel, bias = self._pair("embeddings.patch_embedding")
        model.embedding.patch_embedding.set_weights([kernel.transpose(2, 3, 1, 0), bias])
        positions = self._tensors["embeddings.position_embedding.weight"]
        table = model.embedding.position_embedding
        table.set_weights([_resampled(positions, table.input_dim)])
        for number, block in enumerate(model.encoder_layers):
            name = f"encoder.layers.{number}"
            parts = (self._pair(f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out"))
            _attention(block.self_attn, *parts)
            block.layer_norm1.set_weights(self._pair(f"{name}.layer_norm1"))
            block.layer_norm2.set_weights(self._pair(f"{name}.layer_norm2"))
            self._mlp(block.mlp, f"{name}.mlp")
        model.post_layer_norm.set_weights(self._pair("post_layernorm"))

        head = model.head
        head.probe.assign(self._tensors["head.probe"])
        joined = (self._tensors[f"head.attention.in_proj_{kind}"] for kind in ("weight", "bias"))
        thirds = zip(*(np.split(each, 3) for each in joined), strict=True)
        _attention(head.attention, *thirds, self._pair("head.attention.out_proj"))
        head.layer_norm.set_weights(self._pair("head.layernorm"))
        self._mlp(head.mlp, "head.mlp")

    def _mlp(self, mlp: keras.Layer, name: str) -> None:
        _dense(mlp.fc1, *self._pair(f"{name}.fc1"))
        _dense(mlp.fc2, *self._pair(f"{name}.fc2"))

    def _pair(self, name: str) -> Any:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]


def _attention(layer: keras.layers.MultiHeadAttention, *parts: Any) -> None:
    inner = (layer.query_dense, layer.key_dense, layer.value_dense, layer.output_dense)
    for dense, (matrix, bias) in zip(inner, parts, strict=True):
        _dense(dense, matrix, bias)


def _dense(layer: keras.Layer, matrix: np.ndarray, bias: np.ndarray) -> None:
    layer.set_weights([matrix.T.reshape(layer.kernel.shape), bias.reshape(layer.bias.shape)])


def _resampled(positions: np.ndarray, count: int) -> np.ndarray:
    """The square grid of position embeddings, for another image size."""
    old, new = math.isqrt(len(positions)), math.isqrt(count)
    grid = ops.image.resize(positions.reshape(old, old, -1), (new, new))
    return ops.convert_to_numpy(grid).reshape(count, -1)
