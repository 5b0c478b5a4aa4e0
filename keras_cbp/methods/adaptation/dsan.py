"""Deep subdomain adaptation network."""

from typing import Any

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class DSAN(Method):
    """Matches the domains class by class, weighing target images by their predictions.

    Paper: Zhu et al. (2020), Deep Subdomain Adaptation Network for Image Classification.

    Example:
        >>> model = keras_cbp.DSAN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.DSAN

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        return losses.local_mmd(embedded[0], embedded[1], batch["labels"], ops.softmax(logits[1]))
