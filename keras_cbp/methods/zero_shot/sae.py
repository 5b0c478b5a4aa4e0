"""Semantic autoencoder."""

import keras
import numpy as np
from keras import layers

from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine.game import Game
from keras_cbp.engine.step import Phase
from keras_cbp.layers import networks
from keras_cbp.methods.zero_shot.attribute_game import AttributeGame
from keras_cbp.settings import methods

# SAE only ranks classes; this turns its cosines into a readable confidence.
_SHARPNESS = 20.0


@keras.saving.register_keras_serializable("keras_cbp")
class SAE(AttributeGame):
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
    class_weights = Game.class_weights

    def build_networks(self) -> None:
        cosines = layers.Dense(self.num_classes, use_bias=False)
        self.network = networks.chain(self.feature_width, layers.UnitNormalization(), cosines)

    def players(self) -> dict[str, list[keras.Layer]]:
        return {}

    def phases(self) -> list[Phase]:
        return []

    def open(self, pair: Pair) -> None:
        super().open(pair)
        table = self.given_attributes.astype("float64")
        attributes = features = cross = np.zeros(())
        for rows, labels in pair.whole_source():
            x, s = _unit(rows.astype("float64")), table[labels]
            attributes, features, cross = attributes + s.T @ s, features + x.T @ x, cross + s.T @ x
        weight = self.settings.weight
        decoder = solve_sylvester(attributes, weight * features, (1 + weight) * cross)
        self.network.layers[-1].kernel.assign(_SHARPNESS * _unit(table @ decoder).T)


def solve_sylvester(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> np.ndarray:
    """The shortest W with left W + W right = product, for symmetric `left` and `right`.

    SciPy's solver is far slower, and fails when both are singular, as they are with few images.
    """
    (left_values, u), (right_values, v) = np.linalg.eigh(left), np.linalg.eigh(right)
    sums = left_values[:, None] + right_values
    return u @ (u.T @ product @ v / np.where(sums > 1e-12 * sums.max(), sums, np.inf)) @ v.T


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
