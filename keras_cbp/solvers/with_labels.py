"""Correcting the label-free opinion by a few target labels."""

import numpy as np
from scipy.special import softmax

from keras_cbp.solvers.graph import spread
from keras_cbp.solvers.pool import Pool
from keras_cbp.solvers.probe import logistic

# The prior variance of a correction to the logits: a few labels can overturn a sure opinion.
VARIANCE = 30.0
NEIGHBOURS_SHARE = 0.6
# The logarithm of an image's odds of being in a class that only the labels know.
NEW_CLASS = -4.0
# However sure the label-free opinion was, a label can still outweigh it.
_FLOOR = -20.0


def corrected(pool: Pool, labels: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's own probabilities of the classes in `columns`, and those among its neighbours.

    A row whose label is not in `columns` counts as unlabelled.
    """
    truth = (labels[:, None] == columns).astype("float32")
    labelled = truth.any(axis=1)
    logits = np.full(truth.shape, NEW_CLASS, "float32")
    votes = np.zeros(truth.shape, "float32")
    _, here, there = np.intersect1d(columns, pool.known, return_indices=True)
    logits[:, here], votes[:, here] = pool.logs[:, there].clip(_FLOOR), pool.votes[:, there]
    if not labelled.any():
        return softmax(logits, axis=1), votes
    ones = np.ones(labelled.sum())
    correction = logistic(
        pool.points[labelled], truth[labelled], ones, 1 / VARIANCE, logits[labelled]
    )
    own = softmax(logits + correction(pool.points), axis=1)
    own[labelled] = truth[labelled]
    return own, spread(pool.graph, own, np.float32(NEIGHBOURS_SHARE) * ~labelled[:, None])
