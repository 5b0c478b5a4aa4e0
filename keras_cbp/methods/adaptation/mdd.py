"""Margin disparity discrepancy."""

import keras
from keras import layers, ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers import networks
from keras_cbp.layers.gradients import scale_gradient
from keras_cbp.layers.statistics import per_domain
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MDD(Method):
    """An auxiliary head agrees with the main one on the source and disagrees on the target.

    Paper: Zhang, Liu, Long and Jordan (2019), Bridging Theory and Algorithm for Domain Adaptation.

    Example:
        >>> model = keras_cbp.MDD(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.MDD

    def build_heads(self, width: int) -> None:
        hidden = networks.hidden_layer(self.settings.width, self.settings.dropout)
        self.bottleneck = networks.chain(width, *hidden)
        # This only draws a seed, as was done in the runs whose figures the manual gives.
        keras.initializers.GlorotUniform()
        self.head, self.auxiliary = self._head(), self._head()

    def _head(self) -> keras.Model:
        width = self.settings.width
        hidden = networks.hidden_layer(width, self.settings.dropout, normalise=False)
        return networks.chain(width, *hidden, layers.Dense(self.num_classes))

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        embedded, logits = self.embed(features)
        reversed_ = (scale_gradient(each, -self.adaptation_weight) for each in embedded)
        source, target = (
            losses.cross_entropy(second, ops.argmax(main, axis=1))
            for second, main in zip(per_domain(self.auxiliary, *reversed_), logits, strict=True)
        )
        dissent = -ops.log(ops.minimum(1 - ops.exp(-target) + 1e-6, 1.0))
        disparity = self.tuned["margin"] * ops.mean(source) + ops.mean(dissent)
        return self.shared_loss([logits[0]], [logits[1]], features, batch) + self.log(
            "disparity", disparity
        )
