"""The weights of SigLIP's or DINOv2's image encoder as plain arrays, whatever their layout."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from keras_cbp.errors import InputError


class Affine(NamedTuple):
    matrix: np.ndarray
    bias: np.ndarray

    def then(self, matrix: np.ndarray) -> Affine:
        return Affine(self.matrix @ matrix, self.bias @ matrix)


@dataclass(frozen=True)
class Block:
    """What a normalisation scales and shifts by is inside the map that follows it."""

    query: Affine
    key: Affine
    value: Affine
    output: Affine
    widen: Affine
    narrow: Affine


@dataclass(frozen=True)
class Transformer:
    """An image encoder.

    Attributes:
        patches: From a patch's 0-255 pixels to its token; the bias has a row for each position.
        leading: The class and register tokens.
        last: From normalised tokens to the encoder's.
        pooling: SigLIP's last block. Its query's bias is the whole query, and its keys and values
            read normalised tokens.
    """

    patch_size: int
    heads: int
    epsilon: float
    has_tanh_gelu: bool
    patches: Affine
    leading: np.ndarray
    blocks: list[Block]
    last: Affine
    pooling: Block | None = None

    def rotated(self) -> Transformer:
        """The same function, with the tokens between blocks in a random basis.

        A few channels of a trained transformer are a hundred times the others, and would leave
        those no bits. After a rotation each normalised value is close to a standard normal one,
        so that one range suits all, and no images are needed to find it.
        """
        rotation = _rotation(self.leading.shape[1])

        def reading(affine: Affine) -> Affine:
            return Affine(rotation.T @ affine.matrix, affine.bias)

        def turned(block: Block) -> Block:
            return Block(
                reading(block.query),
                reading(block.key),
                reading(block.value),
                block.output.then(rotation),
                reading(block.widen),
                block.narrow.then(rotation),
            )

        head = self.pooling
        return replace(
            self,
            patches=self.patches.then(rotation),
            leading=self.leading @ rotation,
            blocks=[turned(block) for block in self.blocks],
            last=reading(self.last),
            pooling=head and replace(head, key=reading(head.key), value=reading(head.value)),
        )


def _rotation(width: int) -> np.ndarray:
    """It leaves the vector of ones alone, and so commutes with normalisation."""
    # Unlike the newer generators, this one's stream is the same in every release of NumPy.
    columns = np.random.RandomState(0).standard_normal((2, width, width))
    columns[:, :, 0] = 1
    bases, triangles = np.linalg.qr(columns)
    first, second = bases * np.sign(triangles.diagonal(axis1=1, axis2=2))[:, None]
    return (first @ second.T).astype("float32")


def read(backbone: Any) -> Transformer:
    """From the Keras model that `loading.plain_backbone` makes, or one around it."""
    rescaling, encoder = (
        _first(backbone, *names)
        for names in (("Rescaling",), ("SigLIPVisionEncoder", "DINOV2Backbone"))
    )
    if encoder is None or getattr(encoder, "use_swiglu_ffn", False):
        raise InputError("This backbone.precision is for SigLIP and DINOv2 (not giant) alone.")
    return (_siglip if hasattr(encoder, "head") else _dinov2)(encoder, rescaling)


def _first(model: Any, *classes: str) -> Any:
    if type(model).__name__ in classes:
        return model
    inner = (_first(layer, *classes) for layer in getattr(model, "layers", ()))
    return next((layer for layer in inner if layer is not None), None)


def _siglip(encoder: Any, rescaling: Any) -> Transformer:
    embedding, head, last = encoder.embedding, encoder.head, encoder.post_layer_norm
    positions = embedding.position_embedding.embeddings.numpy()
    pooling = _block(last, head.attention, head.layer_norm, head.mlp)
    query = _affine(head.attention.query_dense, encoder.hidden_dim)
    asked = head.probe.numpy().ravel() @ query.matrix + query.bias
    return Transformer(
        encoder.patch_size,
        encoder.num_heads,
        encoder.layer_norm_epsilon,
        True,
        _patches(embedding.patch_embedding, rescaling, positions),
        positions[:0],
        [
            _block(each.layer_norm1, each.self_attn, each.layer_norm2, each.mlp)
            for each in encoder.encoder_layers
        ],
        Affine(np.diag(last.gamma.numpy()), last.beta.numpy()),
        replace(pooling, query=Affine(np.zeros_like(query.matrix), asked)),
    )


def _dinov2(encoder: Any, rescaling: Any) -> Transformer:
    embedding, last = encoder.embeddings, encoder.layernorm
    positions = embedding.interpolated_position_embeddings.numpy()[0]
    leading = [embedding.cls_token.numpy()[0] + positions[:1]]
    leading += [embedding.register_tokens.numpy()[0]] if encoder.num_register_tokens else []

    def scaled(layer: Any) -> Block:
        block = _block(layer.norm1, layer.attention.attention, layer.norm2, layer.mlp)
        first, second = layer.layer_scale1.lambda1.numpy(), layer.layer_scale2.lambda1.numpy()
        return replace(
            block,
            output=Affine(*(each * first for each in block.output)),
            narrow=Affine(*(each * second for each in block.narrow)),
        )

    return Transformer(
        encoder.patch_size,
        encoder.num_heads,
        last.epsilon,
        False,
        _patches(embedding.patch_embeddings.projection, rescaling, positions[1:]),
        np.concatenate(leading),
        [scaled(layer) for layer in encoder.encoder.layers],
        Affine(np.diag(last.gamma.numpy()), last.beta.numpy()),
    )


def _patches(convolution: Any, rescaling: Any, positions: np.ndarray) -> Affine:
    kernel, bias = convolution.get_weights()
    scale, offset = (
        np.broadcast_to(each, 3).astype("float32")[:, None]
        for each in (rescaling.scale, rescaling.offset)
    )
    matrix = (kernel * scale).reshape(-1, len(bias))
    return Affine(matrix, positions + bias + (kernel * offset).sum(axis=(0, 1, 2)))


def _block(first_norm: Any, attention: Any, second_norm: Any, mlp: Any) -> Block:
    width = first_norm.gamma.shape[0]

    def after(norm: Any, dense: Any) -> Affine:
        (matrix, bias), (scale, offset) = _affine(dense, width), norm.get_weights()
        return Affine(scale[:, None] * matrix, offset @ matrix + bias)

    parts = (attention.query_dense, attention.key_dense, attention.value_dense)
    query, key, value = (after(first_norm, each) for each in parts)
    output = _affine(attention.output_dense, width)
    return Block(
        query, key, value, output, after(second_norm, mlp.fc1), Affine(*mlp.fc2.get_weights())
    )


def _affine(dense: Any, width: int) -> Affine:
    kernel, bias = dense.get_weights()
    return Affine(kernel.reshape(width, -1), bias.ravel())
