"""The baseline."""

from typing import Any

import keras
from keras import ops

from keras_cbp.backbones import pooling
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers import networks
from keras_cbp.methods.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class SourceOnly(Method):
    """A linear head trained on the source. Unless a term is added, it never sees the target.

    Example:
        >>> model = keras_cbp.SourceOnly(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.SourceOnly

    @property
    def uses_target(self) -> bool:
        return self.settings.has_terms

    def build_heads(self, width: int) -> None:
        self.head = networks.linear(width, self.num_classes)

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        target = [self.head(features["target"])] if self.uses_target else []
        return self.shared_loss([self.head(features["source"])], target, batch)

    def probabilities(self, outputs: Any) -> Tensor:
        return ops.softmax(self.head(pooling.features_of(outputs)))
