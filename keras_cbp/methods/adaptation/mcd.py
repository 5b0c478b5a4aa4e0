"""Saito, Watanabe, Ushiku and Harada (2018), Maximum Classifier Discrepancy."""

from typing import ClassVar

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.methods.adaptation.two_heads import TwoHeads
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MCD(TwoHeads):
    """Two heads maximise their disagreement on the target, and the extractor minimises it.

    Example:
        >>> model = keras_cbp.MCD(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings: ClassVar[type[methods.TwoHeads]] = methods.MCD

    def discrepancy(self, first: Tensor, second: Tensor) -> Tensor:
        return ops.mean(ops.abs(first - second))
