"""Logistic regression."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_ITERATIONS = 100


def logistic(
    points: np.ndarray, targets: np.ndarray, weights: np.ndarray, decay: float
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel and bias with the least weighted mean cross-entropy + `decay` / 2 |kernel|²."""
    classes = targets.shape[1]
    shares = (weights / weights.sum()).astype("float32")[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        both = flat.reshape(-1, classes).astype("float32")
        kernel, bias = both[:-1], both[-1]
        logs = log_softmax(points @ kernel + bias, axis=1)
        errors = shares * (np.exp(logs) - targets)
        value = decay / 2 * np.square(kernel).sum() - (shares * targets * logs).sum(dtype="float64")
        gradient = np.vstack([points.T @ errors + decay * kernel, errors.sum(axis=0)])
        return float(value), gradient.ravel().astype("float64")

    start = np.zeros((points.shape[1] + 1) * classes)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    both = found.x.reshape(-1, classes).astype("float32")
    return both[:-1], both[-1]
