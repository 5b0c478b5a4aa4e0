"""Target images as a graph of nearest neighbours, along which opinions spread."""

import numpy as np
from scipy import sparse

from keras_cbp.solvers.vectors import in_chunks


def neighbours(points: np.ndarray) -> sparse.csr_array:
    """Each row sums to one."""
    size = len(points)
    count = min(int(np.clip(size // 20, 3, 10)) + 1, size)
    nearest = in_chunks(
        lambda rows: np.argpartition(rows @ -points.T, count - 1, axis=1)[:, :count].copy(), points
    )
    cosines = np.stack([np.einsum("nd,nd->n", points, points[each]) for each in nearest.T], axis=1)
    weights = np.where(nearest == np.arange(size)[:, None], 0, cosines).clip(1e-3) ** 3
    starts = np.arange(0, weights.size + 1, count)
    edges = sparse.csr_array((weights.ravel(), nearest.ravel(), starts), shape=(size, size))
    edges = edges + edges.T
    return sparse.csr_array(edges / edges.sum(axis=1)[:, None])


def spread(graph: sparse.csr_array, opinions: np.ndarray, share: float = 0.7) -> np.ndarray:
    result = opinions
    for _ in range(10):
        result = (1 - share) * opinions + share * (graph @ result)
    return result
