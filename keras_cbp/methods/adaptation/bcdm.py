"""Bi-classifier determinacy maximisation."""

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.adaptation.mcd import MCD
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class BCDM(MCD):
    """MCD's game, with a discrepancy that is zero only when both heads are certain and agree.

    Paper: Li et al. (2021), Bi-Classifier Determinacy Maximization for Unsupervised Domain
    Adaptation.

    Example:
        >>> model = keras_cbp.BCDM(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.BCDM

    def discrepancy(self, first: Tensor, second: Tensor) -> Tensor:
        return ops.sum(1 - ops.sum(first * second, axis=1))

    def extractor_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        target = self.logits(features["target"])
        return self.disagreement(target) + self.balance(target)

    def combine(self, logits: list[Tensor]) -> Tensor:
        return ops.softmax(logits[0] + logits[1])
