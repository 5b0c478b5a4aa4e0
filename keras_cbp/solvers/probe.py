"""Linear classifiers of unit vectors: logistic regression and least squares."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import log_softmax

# The bias is the weight of one more feature, of this constant value, and decays like the others.
_CONSTANT = 0.5
_ITERATIONS = 100


class Linear(NamedTuple):
    kernel: np.ndarray
    bias: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return points @ self.kernel + self.bias

    def placed(self, columns: np.ndarray, width: int, elsewhere: float) -> Linear:
        """With its outputs at `columns` of `width`, and a constant at the others."""
        kernel = np.zeros((len(self.kernel), width), "float32")
        bias = np.full(width, elsewhere, "float32")
        kernel[:, columns], bias[columns] = self
        return Linear(kernel, bias)


def logistic(
    points: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    decay: float,
    offsets: np.ndarray | float = 0.0,
) -> Linear:
    """Minimises the weighted sum of cross-entropies + `decay` / 2 times the squared weights.

    `offsets` are added to the logits, so that the result corrects an earlier opinion.
    """
    classes, column = targets.shape[1], weights.astype("float32")[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(_linear(flat.reshape(-1, classes))(points) + offsets, axis=1)
        value = decay / 2 * flat @ flat - (column * targets * logs).sum(dtype="float64")
        return value, _moments(points, column * (np.exp(logs) - targets)).ravel() + decay * flat

    start = np.zeros((points.shape[1] + 1) * classes)
    options = {"maxiter": _ITERATIONS, "ftol": 1e-6}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    return _linear(found.x.reshape(-1, classes))


class LeastSquares:
    """Ridge regression on fixed points, quick to repeat while few of their weights change."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, decay: float) -> None:
        self.points, self.weights = points, weights
        self.gram = _gram(points, weights) + decay * np.eye(points.shape[1] + 1)
        self.factor = linalg.cho_factor(self.gram)

    def fit(self, targets: np.ndarray, weights: np.ndarray | None = None) -> Linear:
        weights, factor = self.weights if weights is None else weights, self.factor
        if (changed := weights != self.weights).any():
            change = _gram(self.points[changed], (weights - self.weights)[changed])
            factor = linalg.cho_factor(self.gram + change)
        moments = _moments(self.points, weights[:, None] * targets)
        return _linear(linalg.cho_solve(factor, moments))

    def leverages(self, rows: slice) -> np.ndarray:
        """The share that each of these points' own target has in its fitted value."""
        points = np.pad(self.points[rows], ((0, 0), (0, 1)), constant_values=_CONSTANT)
        upper = self.factor[0].astype("float32")
        whitened = linalg.solve_triangular(upper, points.T, trans="T", overwrite_b=True)
        return self.weights[rows] * np.einsum("dn,dn->n", whitened, whitened)


def _gram(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = np.pad(points, ((0, 0), (0, 1)), constant_values=_CONSTANT)
    weighted *= weights[:, None]
    return _moments(points, weighted)


def _moments(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.vstack([(values.T @ points).T, _CONSTANT * values.sum(axis=0, dtype="float64")])


def _linear(weights: np.ndarray) -> Linear:
    return Linear(weights[:-1].astype("float32"), (_CONSTANT * weights[-1]).astype("float32"))
