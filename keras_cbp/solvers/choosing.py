"""Which images to label next, by uncertainty herding (Bae, Sutherland and Oliveira, 2025).

Each choice is the image that best stands for doubtful images that no earlier label stands for.
"""

import numpy as np

from keras_cbp.data.answers import UNKNOWN
from keras_cbp.solvers.head import unfamiliar_below
from keras_cbp.solvers.vectors import centred, in_chunks, sample, unit

_CANDIDATES = 1500
REACH = 0.5  # So much less cosine makes one image stand for another 1 / e as well.
# Even a sure prediction may be of a class that nobody has named yet.
LEAST_DOUBT = 0.01
# Unfamiliar images are worth a label or two, but are mostly junk.
UNFAMILIAR_DOUBT = 0.1


def choose(
    features: np.ndarray,
    probabilities: np.ndarray,
    count: int,
    labels: np.ndarray | None = None,
    excluded: np.ndarray | None = None,
) -> np.ndarray:
    """The indices of up to `count` target images, best first, for any model's `probabilities`.

    None of them has a label, or is in the mask `excluded`.
    """
    labelled = np.zeros(len(features), bool) if labels is None else labels != UNKNOWN
    free = np.flatnonzero(~labelled if excluded is None else ~labelled & ~excluded)
    if not len(free):
        return free
    doubts = _doubts(probabilities, bool(labelled.any()))[free]
    kept, doubts = _by_priority(doubts, max(_CANDIDATES, count))
    candidates = free[kept]
    centre = unit(features[sample(len(features), _CANDIDATES)]).mean(axis=0)
    points, done = centred(features[candidates], centre), centred(features[labelled], centre)
    likeness = _likeness(points, points)
    covered = _likeness(points, done).max(axis=1, initial=0)
    chosen: list[int] = []
    for _ in range(min(count, len(candidates))):
        gains = np.maximum(likeness, covered) @ doubts
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    return candidates[chosen]


def _doubts(probabilities: np.ndarray, has_labels: bool) -> np.ndarray:
    """Before any label the model's sureness means little, and the choice only covers the target."""

    def doubts(rows: np.ndarray) -> np.ndarray:
        second, top = np.partition(np.pad(rows, ((0, 0), (1, 0))), -2, axis=1)[:, -2:].T
        doubt = (1 - top + second) ** 2 + LEAST_DOUBT if has_labels else 1.0
        return np.where(top < unfamiliar_below(rows.shape[1]), UNFAMILIAR_DOUBT, doubt)

    return in_chunks(doubts, probabilities).astype("float32")


def _by_priority(weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A sample that favours the heavy, with weights that keep every sum's expectation."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    priorities = weights / (1 - np.random.default_rng(0).random(len(weights), "float32"))
    order = np.argsort(-priorities, kind="stable")
    return order[:most], np.maximum(weights[order[:most]], priorities[order[most]])


def _likeness(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp((points @ others.T - 1) / REACH)
