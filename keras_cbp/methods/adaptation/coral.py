"""Correlation alignment."""

from typing import Any

import keras

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class CORAL(Method):
    """Matches the covariances of the domains' logits.

    Paper: Sun and Saenko (2016), Deep CORAL: Correlation Alignment for Deep Domain Adaptation.

    Example:
        >>> model = keras_cbp.CORAL(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.CORAL

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        return losses.coral(*logits)
