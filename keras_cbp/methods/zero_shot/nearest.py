"""Attributes that lie among the features, as a text model's embeddings of class names do."""

from typing import ClassVar

import keras
import numpy as np
from keras import layers

from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine.game import Game
from keras_cbp.engine.step import Phase
from keras_cbp.errors import InputError
from keras_cbp.layers import networks
from keras_cbp.methods.zero_shot.attribute_game import AttributeGame
from keras_cbp.settings import methods
from keras_cbp.settings.game import GameSettings
from keras_cbp.solvers.vectors import unit

# Cosines only rank classes; this turns them into a readable confidence.
_SHARPNESS = 20.0


@keras.saving.register_keras_serializable("keras_cbp")
class NearestAttributes(AttributeGame):
    """An image goes to the class whose attributes are nearest to its features by cosine.

    It learns nothing. With SigLIP's embeddings of the names, this is SigLIP's own zero-shot rule.

    Paper: Zhai, Mustafa, Kolesnikov and Beyer (2023), Sigmoid Loss for Language Image Pre-Training.

    Example:
        >>> model = keras_cbp.NearestAttributes(3, np.eye(3), unseen=[2])
        >>> model.compile()
        >>> data = keras_cbp.pair((np.eye(4, 3, dtype="float32"), np.arange(4) % 2), batch_size=4)
        >>> history = model.fit(data, steps_per_epoch=1, verbose=0)
    """

    Settings: ClassVar[type[GameSettings]] = methods.NearestAttributes
    class_weights = Game.class_weights

    def build_networks(self) -> None:
        self.require_width()
        cosines = layers.Dense(self.num_classes, use_bias=False)
        self.network = networks.chain(self.feature_width, layers.UnitNormalization(), cosines)

    def require_width(self) -> None:
        if (width := self.given_attributes.shape[1]) != self.feature_width:
            raise InputError(
                f"{width} attributes cannot be compared with {self.feature_width} features. Leave "
                "out 'attributes' and take a backbone that reads class names, or another method."
            )

    def class_directions(self, pair: Pair) -> np.ndarray:
        return self.given_attributes

    def players(self) -> dict[str, list[keras.Layer]]:
        return {}

    def phases(self) -> list[Phase]:
        return []

    def open(self, pair: Pair) -> None:
        super().open(pair)
        self.network.layers[-1].kernel.assign(_SHARPNESS * unit(self.class_directions(pair)).T)
