"""DFCM: two heads that play for and against certainty."""

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.engine.step import EXTRACTOR, Phase, Tensors
from keras_cbp.layers.statistics import per_domain
from keras_cbp.methods.adaptation.mcd import MCD
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class DFCM(MCD):
    """One head is pushed to certainty on the target, and one to doubt, which the extractor undoes.

    Paper: Yu, Li, Zhu, Lu and Shen (2022), Uneven Bi-Classifier Learning for Domain Adaptation.

    Source: the code that its authors released as TL-UESTC/DFCM.

    Example:
        >>> model = keras_cbp.DFCM(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.DFCM

    def players(self) -> dict[str, list[keras.Layer]]:
        return {EXTRACTOR: [self.backbone], "doubter": self.heads[:1], "believer": self.heads[1:]}

    def phases(self) -> list[Phase]:
        return [
            Phase("joint", (EXTRACTOR, "doubter", "believer"), self.joint_loss),
            Phase("believer", ("believer",), lambda *inputs: self._head_loss(1, -1, *inputs)),
            Phase("doubter", ("doubter",), lambda *inputs: self._head_loss(0, +1, *inputs)),
            self.extractor_phase(),
        ]

    def joint_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        supervised, target = self.supervised(features, batch)
        return supervised + self.log("discrepancy", self.discrepancy(*map(ops.softmax, target)))

    def _head_loss(self, index: int, sign: int, features: Tensors, batch: Tensors) -> Tensor:
        source, target = per_domain(self.heads[index], features["source"], features["target"])
        return self.classification_loss(source, batch) + sign * self._certainty(target)

    def extractor_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        return -self._certainty(self.heads[0](features["target"], training=True))

    def _certainty(self, logits: Tensor) -> Tensor:
        norm = ops.sqrt(ops.sum(ops.square(ops.softmax(logits))))
        return self.adaptation_weight * self.log("certainty", norm)

    def combine(self, logits: list[Tensor]) -> Tensor:
        return ops.softmax(logits[1])
