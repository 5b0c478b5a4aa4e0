"""Domain-adversarial neural network."""

from typing import Any

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers import networks
from keras_cbp.layers.gradients import scale_gradient
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class DANN(Method):
    """A discriminator tells the domains apart, and its reversed gradient mixes them.

    Paper: Ganin and Lempitsky (2015), Unsupervised Domain Adaptation by Backpropagation.

    Example:
        >>> model = keras_cbp.DANN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.DANN

    def build_heads(self, width: int) -> None:
        super().build_heads(width)
        self.discriminator = networks.discriminator(
            self.discriminator_width(), self.settings.hidden
        )

    def discriminator_width(self) -> int:
        return self.settings.width

    def discriminator_input(self, embedded: Tensor, logits: Tensor) -> Tensor:
        return embedded

    def example_weights(self, logits: Tensor) -> Tensor:
        return 1.0

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        embedded, logits = self.embed(features)
        shared = self.shared_loss([logits[0]], [logits[1]], features, batch)
        return shared + self.adaptation_loss(embedded, logits, batch)

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        # The weight sits in the reversal, so that the discriminator always learns at full rate.
        total = 0.0
        for is_source, values, scores in zip((True, False), embedded, logits, strict=True):
            inputs = scale_gradient(
                self.discriminator_input(values, scores), -self.adaptation_weight
            )
            verdicts = self.discriminator(inputs, training=True)[:, 0]
            errors = losses.binary_cross_entropy(verdicts, is_source)
            total = total + ops.mean(self.example_weights(scores) * errors) / 2
        return self.log("domain", total)
