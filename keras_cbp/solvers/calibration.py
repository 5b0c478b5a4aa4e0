"""Honest probabilities for a trained network."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from keras_cbp.solvers import head
from keras_cbp.solvers.outliers import Familiarity, familiarity
from keras_cbp.solvers.vectors import TINY, sample

_SUREST = 0.995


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
) -> Calibration:
    """From a network's last features and its probabilities, on the images that it trained on."""
    return Calibration(target_probabilities.shape[1], 1.0, familiarity(source, target))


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
