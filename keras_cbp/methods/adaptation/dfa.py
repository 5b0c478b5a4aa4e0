"""Discriminative feature alignment."""

from typing import Any

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers.statistics import per_domain
from keras_cbp.losses.geometry import length
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class DFA(Method):
    """DFA-SAFN as its released code trains: that code detaches the decoder's loss, so it is absent.

    Source features are drawn towards a Gaussian prior, and embeddings grow step by step in both
    domains. `weight=0` gives DFA-ENT.

    Paper: Wang, Chen, Lin, Sigal and de Silva (2021), Discriminative Feature Alignment: Improving
    Transferability of Unsupervised Domain Adaptation by Gaussian-guided Latent Alignment.

    Example:
        >>> model = keras_cbp.DFA(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.DFA

    def build_heads(self, width: int) -> None:
        super().build_heads(width)
        self.noise = keras.random.SeedGenerator()

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        prior = ops.log_softmax(keras.random.normal(features["source"].shape, seed=self.noise))
        divergence = ops.mean(ops.exp(prior) * (prior - ops.log_softmax(features["source"])))
        to_prior = self.tuned["prior_weight"] * self.log("prior", divergence)
        return super().joint_loss(features, batch) + to_prior

    def embed(self, features: Tensors) -> tuple[Any, Any]:
        dropped = per_domain(self.bottleneck, features["source"], features["target"])
        # This makes dropout preserve the norm rather than the mean.
        embedded = [each * (1 - self.settings.dropout) ** 0.5 for each in dropped]
        return embedded, per_domain(self.head, *embedded)

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        norms = [length(each) for each in embedded]
        self.log("norm", ops.mean(ops.stack(norms)))
        return sum(ops.mean(ops.square(norm - ops.stop_gradient(norm) - 1)) for norm in norms)
