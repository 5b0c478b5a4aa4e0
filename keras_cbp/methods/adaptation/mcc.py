"""Minimum class confusion, as a method of its own."""

from typing import Any

import keras

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MCC(Method):
    """Lowers the confusion between classes in the target's predictions.

    Paper: Jin, Wang, Long and Wang (2020), Minimum Class Confusion for Versatile Domain Adaptation.

    Example:
        >>> model = keras_cbp.MCC(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.MCC

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        return losses.class_confusion(logits[1], self.tuned["mcc_temperature"])
