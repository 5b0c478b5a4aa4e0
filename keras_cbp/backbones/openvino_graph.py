"""A transformer as an OpenVINO graph whose large matrix products can be in int8.

No range comes from images, so an image's features depend on nothing but that image.
"""

import math
import sys
from typing import Any

import numpy as np

from keras_cbp.backbones.transformer import Affine, Block, Transformer

# OpenVINO reports every import to Google Analytics, unless it cannot import this.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402
from openvino import opset13 as ops  # noqa: E402

Node = Any

_DEVIATIONS = 4.0  # The range of a normalised, rotated value.
_MIXED_UNITS = 32
_GREY = 128


def build(
    weights: Transformer, size: int, with_patches: bool, in_int8: bool, imitated: bool
) -> Any:
    """From one uint8 image to its features. `with_patches` adds their mean to the class token.

    If int8 is `imitated`, values are rounded alike but multiplied as floats.
    """
    image = ops.parameter([1, size, size, 3], np.uint8)
    features = _Graph(weights.rotated() if in_int8 else weights, imitated).encode(
        image, size, with_patches, in_int8
    )
    return openvino.Model([ops.reshape(features, [1, -1], False)], [image])


def two_products() -> Any:
    """A small graph of one product in int8 and one that is not."""
    tokens, matrix = ops.parameter([1, 64, 64], np.float32), np.eye(64) + 1
    outputs = _dense(_product(_rounded(tokens, 1), matrix), Affine(matrix, matrix[0]))
    return openvino.Model([outputs], [tokens])


def sums(count: int) -> Any:
    """Adds up `count` values from -1 to 1 in int8, with the largest weights that it has."""
    values = ops.parameter([1, count, count], np.float32)
    return openvino.Model([_product(_rounded(values, 1), np.ones((count, count)))], [values])


class _Graph:
    def __init__(self, weights: Transformer, imitated: bool) -> None:
        self._weights, self._imitated = weights, imitated
        self._width = weights.leading.shape[1]
        self._scale = (self._width // weights.heads) ** -0.5

    def encode(self, image: Node, size: int, with_patches: bool, in_int8: bool) -> Node:
        weights, tokens = self._weights, self._tokens(image, size)
        for block in weights.blocks:
            is_last = block is weights.blocks[-1] and not (weights.pooling or with_patches)
            # The first block sees faint textures beside strong position embeddings.
            tokens = self._block(tokens, block, in_int8 and block is not weights.blocks[0], is_last)
        if weights.pooling:
            return self._pooled(self._normal(tokens), weights.pooling)
        tokens = _dense(self._normal(tokens), weights.last)
        if not with_patches:
            return _first(tokens)
        others = ops.slice(tokens, [1], [size * size], [1], [1])
        return ops.concat([_first(tokens), ops.reduce_mean(others, [1], True)], 2)

    def _tokens(self, image: Node, size: int) -> Node:
        side, (matrix, bias) = self._weights.patch_size, self._weights.patches
        count = size // side
        whole = ops.slice(image, [0, 0], [count * side] * 2, [1, 1], [1, 2])
        grid = ops.transpose(ops.reshape(whole, [count, side, count, -1], False), [0, 2, 1, 3])
        pixels = ops.convert(ops.reshape(grid, [1, count * count, -1], False), "f32")
        centred = ops.subtract(pixels, _constant(_GREY))
        tokens = _dense(centred, Affine(matrix, bias + _GREY * matrix.sum(axis=0)))
        leading = self._weights.leading
        return ops.concat([_constant(leading[None]), tokens], 1) if len(leading) else tokens

    def _block(self, tokens: Node, block: Block, is_int8: bool, only_first: bool) -> Node:
        def normal(values: Node) -> Node:
            return _rounded(self._normal(values), _DEVIATIONS) if is_int8 else self._normal(values)

        reading = self._of_normal if is_int8 else _dense
        context = asking = normal(tokens)
        if only_first:
            tokens = _first(tokens)
            asking = normal(tokens)
        mixed = self._attention(
            reading(asking, Affine(*(each * self._scale for each in block.query))),
            reading(context, block.key),
            reading(context, block.value),
        )
        tokens = ops.add(tokens, (self._of_any if is_int8 else _dense)(mixed, block.output))
        hidden = self._gelu(reading(normal(tokens), block.widen))
        return ops.add(tokens, (self._of_spiky if is_int8 else _dense)(hidden, block.narrow))

    def _attention(self, queries: Node, keys: Node, values: Node) -> Node:
        heads = self._weights.heads

        def split(tokens: Node, order: list[int]) -> Node:
            shape = [1, -1, heads, self._width // heads]
            return ops.transpose(ops.reshape(tokens, shape, False), order)

        scores = ops.matmul(split(queries, [0, 2, 1, 3]), split(keys, [0, 2, 3, 1]), False, False)
        mixed = ops.matmul(ops.softmax(scores, 3), split(values, [0, 2, 1, 3]), False, False)
        return ops.reshape(ops.transpose(mixed, [0, 2, 1, 3]), [1, -1, self._width], False)

    def _pooled(self, normal: Node, block: Block) -> Node:
        """With one fixed query, tokens can be mixed first and projected after, which is cheap."""
        heads = self._weights.heads
        own_channels = np.eye(heads).repeat(self._width // heads, axis=1)
        asked = own_channels @ (block.key.matrix * block.query.bias * self._scale).T
        shares = ops.softmax(ops.matmul(normal, _constant(asked), False, True), 1)
        values = _dense(ops.matmul(shares, normal, True, False), block.value)
        joined = ops.reduce_sum(ops.multiply(values, _constant(own_channels)), [1], True)
        token = _dense(joined, block.output)
        hidden = self._gelu(_dense(self._normal(token), block.widen))
        return ops.add(token, _dense(hidden, block.narrow))

    def _normal(self, tokens: Node) -> Node:
        return ops.mvn(tokens, ops.constant([-1]), True, self._weights.epsilon, "inside_sqrt")

    def _gelu(self, values: Node) -> Node:
        return ops.gelu(values, "tanh" if self._weights.has_tanh_gelu else "erf")

    def _of_normal(self, rounded: Node, affine: Affine) -> Node:
        return ops.add(_product(rounded, affine.matrix, self._imitated), _constant(affine.bias))

    def _of_any(self, tokens: Node, affine: Affine) -> Node:
        """Each token is scaled to its own largest value."""
        top = ops.add(ops.reduce_max(ops.abs(tokens), [-1], True), _constant(1e-6))
        rounded = _rounded(ops.multiply(tokens, ops.divide(_constant(1), top)), 128 / 127)
        outputs = ops.multiply(_product(rounded, affine.matrix, self._imitated), top)
        return ops.add(outputs, _constant(affine.bias))

    def _of_spiky(self, tokens: Node, affine: Affine) -> Node:
        """A Hadamard transform first spreads each unit's spikes over its neighbours."""
        units = len(affine.matrix)
        mixing = np.ones((1, 1), "float32")
        while len(mixing) < math.gcd(units, _MIXED_UNITS):
            mixing = np.kron(mixing, np.array([[1, 1], [1, -1]], "float32") / 2**0.5)
        groups = ops.reshape(tokens, [-1, len(mixing)], False)
        mixed = ops.reshape(
            ops.matmul(groups, _constant(mixing), False, True), [1, -1, units], False
        )
        matrix = mixing @ affine.matrix.reshape(-1, len(mixing), self._width)
        return self._of_any(mixed, Affine(matrix.reshape(units, -1), affine.bias))


def _product(rounded: Node, matrix: np.ndarray, imitated: bool = False) -> Node:
    steps = np.abs(matrix).max(axis=0)[:, None] / 127 + 1e-20
    whole = np.ascontiguousarray(np.rint(matrix.T / steps).astype("int8"))
    if imitated:
        weights = _constant(whole * steps)
    else:
        weights = ops.multiply(ops.convert(ops.constant(whole), "f32"), _constant(steps))
    return ops.matmul(rounded, weights, False, True)


def _rounded(values: Node, limit: float) -> Node:
    """To 256 levels, one of which is exactly zero."""
    ends = (-limit, limit * 127 / 128) * 2
    return ops.fake_quantize(values, *map(_constant, ends), 256)


def _dense(tokens: Node, affine: Affine) -> Node:
    product = ops.matmul(tokens, _constant(affine.matrix.T), False, True)
    return ops.add(product, _constant(affine.bias))


def _first(tokens: Node) -> Node:
    return ops.slice(tokens, [0], [1], [1], [1])


def _constant(values: Any) -> Node:
    return ops.constant(np.ascontiguousarray(values, "float32"))
