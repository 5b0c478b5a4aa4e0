"""Semantic autoencoder."""

import keras
import numpy as np

from keras_cbp.data.batching.pairing import Pair
from keras_cbp.methods.zero_shot.nearest import NearestAttributes
from keras_cbp.settings import methods
from keras_cbp.solvers.vectors import unit


@keras.saving.register_keras_serializable("keras_cbp")
class SAE(NearestAttributes):
    """A linear map W between features and attributes, solved in closed form when `fit` begins.

    An image goes to the class whose decoded attributes, W'a, are nearest by cosine.

    Paper: Kodirov, Xiang and Gong (2017), Semantic Autoencoder for Zero-Shot Learning.

    Example:
        >>> model = keras_cbp.SAE(8, np.eye(3), unseen=[2])
        >>> model.compile()
        >>> data = keras_cbp.pair((np.eye(8, dtype="float32"), np.arange(8) % 2), batch_size=4)
        >>> history = model.fit(data, steps_per_epoch=1, verbose=0)
    """

    Settings = methods.SAE

    def require_width(self) -> None:
        """Any will do."""

    def class_directions(self, pair: Pair) -> np.ndarray:
        table = self.given_attributes.astype("float64")
        attributes = features = cross = np.zeros(())
        for rows, labels in pair.whole_source():
            x, s = unit(rows).astype("float64"), table[labels]
            attributes, features, cross = attributes + s.T @ s, features + x.T @ x, cross + s.T @ x
        weight = self.settings.weight
        return table @ solve_sylvester(attributes, weight * features, (1 + weight) * cross)


def solve_sylvester(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> np.ndarray:
    """The shortest W with left W + W right = product, for symmetric `left` and `right`.

    SciPy's solver is far slower, and fails when both are singular, as they are with few images.
    """
    (left_values, u), (right_values, v) = np.linalg.eigh(left), np.linalg.eigh(right)
    sums = left_values[:, None] + right_values
    return u @ (u.T @ product @ v / np.where(sums > 1e-12 * sums.max(), sums, np.inf)) @ v.T
