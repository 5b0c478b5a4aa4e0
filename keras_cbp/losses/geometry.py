"""Lengths and distances whose gradients stay finite at zero."""

from keras import ops

from keras_cbp.backends import Tensor

TINY = 1e-12


def length(vectors: Tensor, keepdims: bool = False) -> Tensor:
    return ops.sqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=keepdims) + TINY)


def unit(vectors: Tensor) -> Tensor:
    return vectors / length(vectors, keepdims=True)


def squared_distances(points: Tensor) -> Tensor:
    # Centring first keeps the subtraction below accurate for points far from the origin.
    points = points - ops.mean(points, axis=0)
    squares = ops.sum(ops.square(points), axis=1)
    products = ops.matmul(points, ops.transpose(points))
    return ops.maximum(squares[:, None] + squares[None] - 2 * products, 0.0)
