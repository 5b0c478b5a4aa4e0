"""Adversarial tight match."""

from typing import Any

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.adaptation.cdan import CDAN
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class ATM(CDAN):
    """CDAN with a loss that draws the domains together and tightens each class.

    Paper: Li et al. (2020), Maximum Density Divergence for Domain Adaptation.

    Example:
        >>> model = keras_cbp.ATM(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.ATM

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        guesses = ops.argmax(logits[1], axis=1)
        density = losses.density_divergence(embedded[0], embedded[1], batch["labels"], guesses)
        adversarial = super().adaptation_loss(embedded, logits, batch)
        return adversarial + self.tuned["density_weight"] * self.log("density", density)
