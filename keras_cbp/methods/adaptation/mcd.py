"""Maximum classifier discrepancy, whose game BCDM, STAR and DFCM also play."""

from typing import Any, ClassVar

import keras
from keras import layers, ops

from keras_cbp import losses
from keras_cbp.backbones import pooling
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import EXTRACTOR, Phase, Tensors
from keras_cbp.layers import networks
from keras_cbp.layers.statistics import unrecorded
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MCD(Method):
    """Two heads maximise their disagreement on the target, and the extractor minimises it.

    In each step all learn the source; the heads raise `discrepancy`; the extractor lowers it,
    repeatedly.

    Paper: Saito, Watanabe, Ushiku and Harada (2018), Maximum Classifier Discrepancy for
    Unsupervised Domain Adaptation.

    Example:
        >>> model = keras_cbp.MCD(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings: ClassVar[type[methods.MCD]] = methods.MCD

    def discrepancy(self, first: Tensor, second: Tensor) -> Tensor:
        """How far the heads' probabilities on the target differ."""
        return ops.mean(ops.abs(first - second))

    def hidden_layers(self, width: int) -> keras.Model:
        own = self.settings.width
        first = networks.hidden_layer(own, self.settings.dropout)
        return networks.chain(width, *first, *networks.hidden_layer(own))

    def build_heads(self, width: int) -> None:
        self.heads = [
            networks.chain(width, self.hidden_layers(width), layers.Dense(self.num_classes))
            for _ in range(2)
        ]

    def phases(self) -> list[Phase]:
        return [
            Phase("joint", (EXTRACTOR, "heads"), self.joint_loss),
            Phase("heads", ("heads",), self.heads_loss),
            self.extractor_phase(),
        ]

    def extractor_phase(self) -> Phase:
        repeats = self.settings.repeats
        return Phase("extractor", (EXTRACTOR,), self.extractor_loss, repeats, reads=("target",))

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        return self.supervised(features, batch)[0]

    def heads_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        supervised, target = self.supervised(features, batch)
        return supervised - self.disagreement(target)

    def extractor_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        return self.disagreement(self.logits(features["target"]))

    def supervised(self, features: Tensors, batch: Tensors) -> tuple[Tensor, list[Tensor]]:
        """The loss of the first phase, and the target's logits."""
        with unrecorded(*self.heads):
            source = self.logits(features["source"])
        target = self.logits(features["target"])
        return self.shared_loss(source, target, features, batch) + self.balance(target), target

    def logits(self, features: Tensor) -> list[Tensor]:
        return [head(features, training=True) for head in self.heads]

    def disagreement(self, target: list[Tensor]) -> Tensor:
        value = self.discrepancy(*map(ops.softmax, target))
        return self.adaptation_weight * self.log("discrepancy", value)

    def balance(self, target: list[Tensor]) -> Tensor:
        return self.tuned["balance_weight"] * sum(map(losses.class_balance, target))

    def head_logits(self, outputs: Any) -> list[Tensor]:
        features = pooling.features_of(outputs)
        return [head(features) for head in self.heads]

    def probabilities(self, outputs: Any) -> Tensor:
        return self.combine(self.head_logits(outputs))

    def combine(self, logits: list[Tensor]) -> Tensor:
        return (ops.softmax(logits[0]) + ops.softmax(logits[1])) / 2
