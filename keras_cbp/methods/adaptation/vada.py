"""Virtual adversarial domain adaptation."""

import math

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backbones import pooling
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import EXTRACTOR, Phase, Tensors
from keras_cbp.layers import networks
from keras_cbp.layers.statistics import unrecorded
from keras_cbp.losses.geometry import length, unit
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class VADA(Method):
    """Domain confusion, low target entropy, and predictions that resist the worst small change.

    Paper: Shu, Bui, Narui and Ermon (2018), A DIRT-T Approach to Unsupervised Domain Adaptation.

    Example:
        >>> model = keras_cbp.VADA(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.VADA

    def build_heads(self, width: int) -> None:
        super().build_heads(width)
        inputs = math.prod(self.maps_shape) if self.uses_maps else width
        self.discriminator = networks.discriminator(inputs, 100, depth=1, dropout=0.0)
        self.noise = keras.random.SeedGenerator()

    def players(self) -> dict[str, list[keras.Layer]]:
        return {
            EXTRACTOR: [self.backbone],
            "heads": [self.bottleneck, self.head],
            "discriminator": [self.discriminator],
        }

    def phases(self) -> list[Phase]:
        return [
            Phase("discriminator", ("discriminator",), lambda f, _: self._domain_loss(f, True)),
            Phase("network", (EXTRACTOR, "heads"), self.joint_loss),
        ]

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        _, (source, target) = self.embed(features)
        on_source = self.log("source_vat", self._virtual_adversarial_loss(batch["source"], source))
        on_target = (
            self.log("domain", self._domain_loss(features, False))
            + self.log("target_entropy", ops.mean(losses.entropy(target)))
            + self.log("target_vat", self._virtual_adversarial_loss(batch["target"], target))
        )
        own = self.tuned["source_weight"] * on_source + self.adaptation_weight * on_target
        return self.shared_loss([source], [target], features, batch) + own

    def _domain_loss(self, features: Tensors, truthful: bool) -> Tensor:
        total = 0.0
        for domain, truth in (("source", truthful), ("target", not truthful)):
            inputs = _flat(features[f"{domain}_maps" if self.uses_maps else domain])
            total = total + ops.mean(losses.binary_cross_entropy(self.discriminator(inputs), truth))
        return total / 2

    def _virtual_adversarial_loss(self, inputs: Tensor, logits: Tensor) -> Tensor:
        """Its radius is a share of each input's own contrast."""
        clean, flat = ops.stop_gradient(ops.softmax(logits)), _flat(inputs)
        contrast = length(flat - ops.mean(flat, axis=1, keepdims=True), keepdims=True)
        radius = self.tuned["radius"] * contrast

        def loss_at(shift: Tensor) -> Tensor:
            with unrecorded(self.backbone, self.bottleneck):
                outputs = self.run_backbone(ops.reshape(flat + shift, inputs.shape), True)
                embedded = self.bottleneck(pooling.features_of(outputs), training=True)
            return ops.mean(losses.cross_entropy(self.head(embedded), clean))

        # The paper's probe of 1e-6 would drown in rounding.
        probe = radius * unit(keras.random.normal(flat.shape, seed=self.noise))
        worst = self.input_gradient(loss_at, probe)
        return loss_at(radius * unit(worst / (ops.max(ops.abs(worst), 1, keepdims=True) + 1e-30)))


def _flat(values: Tensor) -> Tensor:
    return ops.reshape(values, (values.shape[0], -1))
