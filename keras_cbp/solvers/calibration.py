"""Probabilities whose mean is about the accuracy, for solved heads and for trained networks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from keras_cbp.data.answers import NONE_OF_THESE, UNKNOWN
from keras_cbp.solvers import graph, head
from keras_cbp.solvers.label_free import foreignness
from keras_cbp.solvers.outliers import Familiarity, familiarity
from keras_cbp.solvers.source import Source
from keras_cbp.solvers.vectors import TINY, centred, sample, unit

_SUREST = 0.995
_WITNESSES = 4000
_NETWORK_TEMPERATURES = (0.2, 50.0)


@dataclass(frozen=True)
class Calibration:
    """Softens a network's probabilities, and flattens those of unfamiliar images."""

    classes: int
    temperature: float
    familiarity: Familiarity

    @property
    def unfamiliar_below(self) -> float:
        return head.unfamiliar_below(self.classes)

    @property
    def unsure_below(self) -> float:
        return head.UNSURE_BELOW

    def apply(self, probabilities: np.ndarray, features: np.ndarray) -> np.ndarray:
        softened = softmax(np.log(np.maximum(probabilities, TINY)) / self.temperature, axis=1)
        return head.flattened(softened, self.familiarity.passes(features))


def calibrate(
    source: np.ndarray,
    source_probabilities: np.ndarray,
    source_labels: np.ndarray,
    target: np.ndarray,
    target_probabilities: np.ndarray,
    labels: np.ndarray | None = None,
    accuracy: float | None = None,
) -> Calibration:
    """From a network's last features and its probabilities, on the images that it trained on.

    `accuracy` is a better guess of the network's than its features allow, such as its teacher's.
    """
    labels = np.full(len(target), UNKNOWN) if labels is None else labels
    if (wanted := labels != NONE_OF_THESE).any():
        target, target_probabilities = target[wanted], target_probabilities[wanted]
        labels = labels[wanted]
    if accuracy is None:
        rows = np.union1d(sample(len(target), _WITNESSES), np.flatnonzero(labels >= 0))
        predicted = target_probabilities[rows].argmax(axis=1)
        accuracy = min(
            _confirmed(source, source_labels, unit(target[rows]), labels[rows], predicted),
            float(np.mean(source_probabilities.argmax(axis=1) == source_labels)),
        )
    logits = np.log(np.maximum(target_probabilities, TINY))
    return Calibration(
        logits.shape[1],
        temperature(logits, min(accuracy, _SUREST), _NETWORK_TEMPERATURES),
        # Training has moved the features, so distance from the source no longer means junk.
        familiarity(source, target, screen=False).including(target[labels >= 0]),
    )


def _confirmed(
    source: np.ndarray,
    source_labels: np.ndarray,
    target: np.ndarray,
    labels: np.ndarray,
    predicted: np.ndarray,
) -> float:
    """How far a linear classifier of the labelled images, and neighbours, bear `predicted` out."""
    source = unit(source)
    moved, labelled = target - target.mean(axis=0) + source.mean(axis=0), labels >= 0
    witness = Source(np.vstack([source, moved[labelled]]), np.r_[source_labels, labels[labelled]])
    opinions = softmax(witness.probe(centred(moved, witness.centre)), axis=1)
    own = (opinions * (predicted[:, None] == witness.present)).sum(axis=1)
    # The classifier knows its own errors in the source's domain, but not in a foreign one.
    agreement = graph.agreement(graph.neighbours(target), predicted)
    return float(np.mean(own * (1 - foreignness(witness, target) * (1 - agreement))))


def expected_accuracy(own: np.ndarray, agreement: np.ndarray, labels_a_class: float) -> float:
    """A guess that sets the temperature. It can be far off, and is never shown as a figure.

    Without labels it is the mean of each image's `own` probability of its predicted class. Labels
    put whole groups right, and the errors left are single images: of two neighbours that are not
    in `agreement`, one is wrong.
    """
    labels_say = labels_a_class / (labels_a_class + 1)
    guess = (1 - labels_say) * own.mean() + labels_say * (1 + agreement.mean()) / 2
    return min(float(guess), _SUREST)


def temperature(logits: np.ndarray, accuracy: float, bounds: tuple[float, float]) -> float:
    """The divisor of `logits` whose mean top probability comes nearest to `accuracy`."""
    gaps = logits[sample(len(logits), 2000)]
    gaps = gaps - gaps.max(axis=1, keepdims=True)
    low, high = bounds
    for _ in range(16):
        middle = (low * high) ** 0.5
        confidence = np.mean(1 / np.exp(gaps / middle).sum(axis=1))
        low, high = (middle, high) if confidence > accuracy else (low, middle)
    return middle
