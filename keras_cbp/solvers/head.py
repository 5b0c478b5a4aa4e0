"""The solved model, as plain arrays. `layers/solved_head.py` builds its Keras twin."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from keras_cbp.solvers.outliers import Familiarity
from keras_cbp.solvers.vectors import in_chunks, unit

# What is left of an unfamiliar image's lead over even odds: enough to keep the classes' order.
FLATTENING = 0.002
# Below this, a calibrated model errs on more than one image in five.
UNSURE_BELOW = 0.8
NEVER = -1e4  # The bias of a class that is ruled out.


def unfamiliar_below(classes: int) -> float:
    """Just above the greatest top probability that flattening can leave."""
    return 1 / classes + 1.05 * FLATTENING * (1 - 1 / classes)


def flattened(probabilities: np.ndarray, familiar: np.ndarray) -> np.ndarray:
    even = 1 / probabilities.shape[1]
    return np.where(familiar[:, None], probabilities, even + FLATTENING * (probabilities - even))


@dataclass(frozen=True)
class Head:
    """A linear classifier on centred unit features, whose probabilities are calibrated."""

    centre: np.ndarray
    kernel: np.ndarray
    bias: np.ndarray
    familiarity: Familiarity | None = None

    @property
    def unfamiliar_below(self) -> float:
        return unfamiliar_below(len(self.bias))

    @property
    def unsure_below(self) -> float:
        return UNSURE_BELOW

    def embed(self, features: np.ndarray) -> np.ndarray:
        """The features as the classifier sees them."""
        return unit(unit(features) - self.centre)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return in_chunks(self._probabilities, features)

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        probabilities = softmax(self.embed(features) @ self.kernel + self.bias, axis=1)
        if self.familiarity is None:
            return probabilities
        return flattened(probabilities, self.familiarity.passes(features))
