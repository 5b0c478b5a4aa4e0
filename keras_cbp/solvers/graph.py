"""Target images as a graph of nearest neighbours, along which opinions spread."""

import numpy as np
from scipy import sparse

from keras_cbp.solvers.vectors import in_chunks, unit

NEIGHBOURS = 6
_STEPS = 10
# An image's edge to itself, which counts only if it has no other.
_LOOP = 1e-9


def neighbours(points: np.ndarray) -> sparse.csr_array:
    """Joins each image to its nearest, as seen from their mean. Each row sums to one."""
    size = len(points)
    points = unit(points - points.mean(axis=0))
    # In a small target, more neighbours would reach past an image's own class.
    count = min(int(np.clip(size // 20, 3, NEIGHBOURS)) + 1, size)
    nearest = in_chunks(
        lambda rows: np.argpartition(-rows @ points.T, count - 1, axis=1)[:, :count].copy(), points
    )
    cosines = np.stack([np.einsum("nd,nd->n", points, points[each]) for each in nearest.T], axis=1)
    weights = np.where(nearest == np.arange(size)[:, None], 0, cosines.clip(0) ** 3)
    starts = np.arange(0, weights.size + 1, count)
    edges = sparse.csr_array((weights.ravel(), nearest.ravel(), starts), shape=(size, size))
    edges = edges + edges.T + _LOOP * unconnected(size)
    return sparse.csr_array(edges / edges.sum(axis=1)[:, None])


def unconnected(size: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(size, "float32"), (np.arange(size),) * 2), shape=(size, size))


def agreement(graph: sparse.csr_array, classes: np.ndarray) -> np.ndarray:
    """The share of each image's neighbours that have its class."""
    edges = graph.tocoo()
    alike = classes[edges.row] == classes[edges.col]
    return np.bincount(edges.row, edges.data * alike, len(classes))


def spread(graph: sparse.csr_array, opinions: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """Each row becomes `share` of its neighbours' result, and for the rest its own opinion."""
    result, own = opinions, (1 - share) * opinions
    for _ in range(_STEPS):
        result = own + share * (graph @ result)
    return result
