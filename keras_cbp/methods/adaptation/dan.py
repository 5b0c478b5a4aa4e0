"""Deep adaptation network."""

from typing import Any

import keras

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class DAN(Method):
    """Matches the domains' embeddings by their maximum mean discrepancy.

    Paper: Long, Cao, Wang and Jordan (2015), Learning Transferable Features with Deep Adaptation
    Networks.

    Example:
        >>> model = keras_cbp.DAN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.DAN

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        return losses.maximum_mean_discrepancy(*embedded)
