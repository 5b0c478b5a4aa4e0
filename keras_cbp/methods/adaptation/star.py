"""Stochastic classifiers."""

import math
from typing import Any

import keras
from keras import ops

from keras_cbp.backbones import pooling
from keras_cbp.backends import Tensor
from keras_cbp.layers import networks
from keras_cbp.layers.stored import StoredByName
from keras_cbp.methods.adaptation.mcd import MCD
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class STAR(MCD):
    """MCD whose two heads are draws from one Gaussian over the last layer's weights.

    Paper: Lu, Yang, Zhu, Liu, Song and Xiang (2020), Stochastic Classifiers for Unsupervised Domain
    Adaptation.

    Example:
        >>> model = keras_cbp.STAR(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.STAR

    def build_heads(self, width: int) -> None:
        self.heads = [
            StochasticHead(
                self.hidden_layers(width), self.num_classes, self.settings.initial_spread
            )
        ]

    def logits(self, features: Tensor) -> list[Tensor]:
        return self.heads[0].draw_two(features)

    def head_logits(self, outputs: Any) -> list[Tensor]:
        head = self.heads[0]
        return [head.mean(head.hidden(pooling.features_of(outputs)))]

    def combine(self, logits: list[Tensor]) -> Tensor:
        return ops.softmax(logits[0])


class StochasticHead(StoredByName):
    def __init__(self, hidden: keras.Model, classes: int, spread: float) -> None:
        super().__init__()
        width = hidden.output.shape[-1]
        self.hidden, self.mean = hidden, networks.linear(width, classes)
        start = keras.initializers.Constant(math.log(spread / (1 - spread)))
        self.spread_logit = self.add_weight((width, classes), start, name="spread_logit")
        self.noise = keras.random.SeedGenerator()
        self.built = True

    def draw_two(self, features: Tensor) -> list[Tensor]:
        values = self.hidden(features, training=True)
        draws = keras.random.normal((2, *self.spread_logit.shape), seed=self.noise)
        deviations = ops.unstack(draws * ops.sigmoid(self.spread_logit))
        return [self.mean(values) + ops.matmul(values, deviation) for deviation in deviations]
