"""Adaptation by min-max statistical alignment."""

import keras

from keras_cbp.backbones import pooling
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers import networks
from keras_cbp.layers.alignment import Alignment
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MinMax(Method):
    """The extractor lowers the KL between the domains' Gaussians; a confusion network raises it.

    `confusion=False` gives the paper's Min, and `entropy_weight=0.1` its Min-Max+.

    Paper: Herath, Harandi, Fernando and Nock (2019), Min-Max Statistical Alignment for Transfer
    Learning.

    Example:
        >>> model = keras_cbp.MinMax(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.MinMax

    def build_heads(self, width: int) -> None:
        own = self.settings.width
        self.bottleneck = networks.chain(width, *(networks.hidden_layer(own) if own else ()))
        self.head = networks.linear(own or width, self.num_classes)
        shape = self.maps_shape if self.uses_maps else (own or width,)
        confusion = networks.confusion_network(shape) if self.settings.confusion else None
        self.alignment = Alignment(shape[-1], confusion)

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        aligned, logits = self.embed(features)
        if self.uses_maps:
            aligned = features["source_maps"], features["target_maps"]
            if not self.settings.confusion:
                aligned = [pooling.features_of(maps) for maps in aligned]
        kl = self.alignment.divergence(
            aligned[0], aligned[1], self.tuned["accumulation"], self.tuned["ridge"]
        )
        shared = self.shared_loss([logits[0]], [logits[1]], features, batch)
        return shared + self.adaptation_weight * self.log("kl", kl)
