"""What the solver takes from the labelled source."""

import numpy as np

from keras_cbp.solvers.head import Head
from keras_cbp.solvers.probe import LeastSquares, Linear, logistic
from keras_cbp.solvers.vectors import TINY, centred, one_hot, unit

# More images than this no longer move a linear classifier.
_MOST = 20_000
_LOGISTIC_DECAY = 1e-4
_SQUARES_DECAY = 3e-3
_LEAST_RADIUS = 1e-3


class Source:
    """Its classes count equally, since their shares say little about another place's.

    Arrays have a row or column for each class in `present`, those that have images.
    """

    def __init__(self, features: np.ndarray, labels: np.ndarray) -> None:
        kept = _capped(labels)
        self.features = unit(features[kept])
        self.present, self.labels, counts = np.unique(
            labels[kept], return_inverse=True, return_counts=True
        )
        truth = one_hot(self.labels, len(counts))
        self.weights = (1 / (len(counts) * counts[self.labels])).astype("float32")
        centres = (truth / truth.sum(axis=0)).T @ self.features
        self.centre = centres.mean(axis=0)
        # Where each class lies from the centre, and how far its images lie from it, squared.
        self.offsets = centres - self.centre
        self.variance = max(
            float(self.weights @ np.square(self.features - centres[self.labels]).sum(axis=1)), TINY
        )
        self.points = centred(self.features, self.centre)
        self.probe = logistic(self.points, truth, self.weights, _LOGISTIC_DECAY)
        # Dividing a shifted image by its own, greater length would overrate the biases.
        radius = float(self.weights @ np.linalg.norm(self.features - self.centre, axis=1))
        self.baseline = Head(self.centre, self.probe, radius=max(radius, _LEAST_RADIUS))
        squares = LeastSquares(self.points, self.weights, _SQUARES_DECAY).fit(truth)
        self.classifier = self._mean(self.probe, squares)

    def _mean(self, first: Linear, second: Linear) -> Linear:
        """On the scale of `first`.

        Logistic regression rests on the images near its borders. Least squares rests on all, and
        discounts whatever varies within a class, which a new domain is likely to vary too.
        """
        spreads = [float(each(self.points).std(axis=1).mean()) for each in (first, second)]
        scale = spreads[0] / max(spreads[1], TINY)
        return Linear(*((a + scale * b) / 2 for a, b in zip(first, second, strict=True)))


def _capped(labels: np.ndarray) -> np.ndarray:
    """At most `_MOST` images, dropped from the largest classes."""
    order = np.random.default_rng(0).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    ranks = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(ranks, kind="stable")[:_MOST]])
