"""The baseline."""

import keras
from keras import layers

from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers import networks
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods

_LENGTH = 22.0


@keras.saving.register_keras_serializable("keras_cbp")
class SourceOnly(Method):
    """A linear head trained on the source. Unless a term is added, it never sees the target.

    Example:
        >>> model = keras_cbp.SourceOnly(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.SourceOnly

    @property
    def uses_target(self) -> bool:
        return bool(self.terms)

    def build_heads(self, width: int) -> None:
        # Standardised unit vectors let one rate suit every backbone's features.
        self.bottleneck = networks.chain(
            width,
            networks.batch_normalisation(center=False, scale=False),
            layers.UnitNormalization(),
            layers.Rescaling(_LENGTH),
        )
        self.head = networks.chain(
            width, layers.Dense(self.num_classes, kernel_initializer="zeros")
        )

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        if self.uses_target:
            source, target = self.embed(features)[1]
            return self.shared_loss([source], [target], features, batch)
        logits = self.head(self.bottleneck(features["source"], training=True))
        return self.shared_loss([logits], [], features, batch)
