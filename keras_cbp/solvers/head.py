"""The solved model, as plain arrays. `layers/solved_head.py` builds its Keras twin."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from keras_cbp.solvers.outliers import Familiarity
from keras_cbp.solvers.probe import Linear
from keras_cbp.solvers.vectors import centred, in_chunks, unit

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
    """A linear classifier of centred unit features, with its tests for unfamiliar images.

    Attributes:
        centre: (D,) what is taken from the unit features.
        logits: To the K classes.
        familiarity: Passes the images that are like some known one.
        rejection: To one logit for "none of these". An image is unfamiliar if that is the greatest.
        radius: Divides the centred features, in place of each one's own length.
    """

    centre: np.ndarray
    logits: Linear
    familiarity: Familiarity | None = None
    rejection: Linear | None = None
    radius: float | None = None

    @property
    def unfamiliar_below(self) -> float:
        return unfamiliar_below(len(self.logits.bias))

    @property
    def unsure_below(self) -> float:
        return UNSURE_BELOW

    def embed(self, features: np.ndarray) -> np.ndarray:
        """The features as the classifier sees them."""
        if self.radius is None:
            return centred(features, self.centre)
        return (unit(features) - self.centre) / self.radius

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return in_chunks(self._probabilities, features)

    def predicted(self, features: np.ndarray) -> np.ndarray:
        return in_chunks(lambda rows: self.logits(self.embed(rows)).argmax(axis=1), features)

    def _probabilities(self, features: np.ndarray) -> np.ndarray:
        points = self.embed(features)
        logits, familiar = self.logits(points), np.ones(len(points), bool)
        if self.familiarity is not None:
            familiar &= self.familiarity.passes(features)
        if self.rejection is not None:
            familiar &= logits.max(axis=1) >= self.rejection(points)[:, 0]
        return flattened(softmax(logits, axis=1), familiar)
