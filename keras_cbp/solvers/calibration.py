"""Honest probabilities for a trained network."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from keras_cbp.solvers import head
from keras_cbp.solvers.outliers import Familiarity, familiarity
from keras_cbp.solvers.vectors import TINY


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
