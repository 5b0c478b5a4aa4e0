"""CBPUDA, the default method."""

from typing import Any

import keras
from keras import layers, ops

from keras_cbp import losses
from keras_cbp.backbones import pooling
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import EXTRACTOR, Phase, Tensors
from keras_cbp.layers import networks
from keras_cbp.layers.gradients import GradientScaling
from keras_cbp.layers.memories import NegativeQueue
from keras_cbp.layers.statistics import per_domain
from keras_cbp.layers.stored import StoredByName
from keras_cbp.losses.geometry import unit
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class CBPUDA(Method):
    """Two projectors raise the contrastive discrepancy on the target; the extractor lowers it.

    Paper: Huang and Tsai (2023), Contrastive Bi-Projector for Unsupervised Domain Adaption.

    Example:
        >>> backbone = keras_cbp.load_backbone("small_cnn")
        >>> model = keras_cbp.CBPUDA(backbone, num_classes=10, temperature=0.25)
    """

    Settings = methods.CBP

    @property
    def simultaneous(self) -> bool:  # type: ignore[override]
        return self.settings.simultaneous

    def build_heads(self, width: int) -> None:
        settings = self.settings
        self.projectors = [
            networks.chain(
                width,
                layers.Dense(settings.width, use_bias=False),
                networks.batch_normalisation(center=False, scale=False),
                layers.UnitNormalization(),
            )
            for _ in range(2)
        ]
        self.prototypes = Prototypes(self.num_classes, settings.width)
        self.queue = NegativeQueue(settings.negatives, settings.width)
        self.scaling = GradientScaling()
        self.scaling.threshold.assign(self.tuned["epsilon"] if settings.gradient_scaling else 0.0)
        self.scaling.scale.assign(self.tuned["scale"])

    def phases(self) -> list[Phase]:
        return [
            Phase("heads", ("heads",), self.heads_loss),
            Phase("extractor", (EXTRACTOR,), self.extractor_loss),
        ]

    def heads_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        shared, anchors, contrast = self._contrast(features, batch)
        weight = self.tuned["head_weight"] * self.ramp(self.settings.ramp)
        return shared - weight * self._discrepancy(anchors, contrast)

    def extractor_loss(self, features: Tensors, batch: Tensors) -> Tensor:
        shared, anchors, contrast = self._contrast(features, batch)
        norms = ops.stop_gradient(losses.contrastive_gradient_norm(anchors, *contrast))
        self.log("scaled_share", ops.mean(ops.cast(self.scaling.acts_on(norms), "float32")))
        discrepancy = self._discrepancy(self.scaling(anchors, norms), contrast)
        return shared + self.adaptation_weight * discrepancy

    def _contrast(self, features: Tensors, batch: Tensors) -> tuple[Tensor, Tensor, tuple]:
        """The loss that both players share, the anchors, and what they are contrasted with."""
        projected = [
            per_domain(each, features["source"], features["target"]) for each in self.projectors
        ]
        source, anchors = (ops.stack(list(domain)) for domain in zip(*projected, strict=True))
        source_logits, target_logits = self._logits(source), self._logits(anchors)
        shared = self.shared_loss(
            ops.unstack(source_logits), ops.unstack(target_logits), features, batch
        )
        guesses = ops.argmax(self.target_beliefs(target_logits, features), axis=-1)
        negatives = self.queue.push(
            ops.concatenate([source, anchors], axis=1),
            ops.concatenate([ops.stack([batch["labels"]] * 2), guesses], axis=1),
        )
        contrast = self.prototypes.directions(), *negatives, self.tuned["temperature"], guesses
        return shared, anchors, contrast

    def _discrepancy(self, anchors: Tensor, contrast: tuple) -> Tensor:
        if self.settings.loss == "full":
            values = losses.contrastive_discrepancy(anchors, *contrast)
        else:
            gamma, phi = losses.contrastive_parts(anchors, *contrast)
            values = gamma if self.settings.loss == "gamma" else phi
        return self.log("discrepancy", ops.mean(values))

    def _kernel(self) -> Tensor:
        return ops.transpose(self.prototypes.directions()) / self.tuned["logit_temperature"]

    def _logits(self, projections: Tensor) -> Tensor:
        return ops.matmul(projections, self._kernel())

    def probabilities(self, outputs: Any) -> Tensor:
        return self._mean_prediction(outputs, self._logits)

    def head_logits(self, outputs: Any) -> list[Tensor]:
        return [self._logits(each(pooling.features_of(outputs))) for each in self.projectors]

    def embedding(self, outputs: Any) -> Tensor:
        return self.projectors[0](pooling.features_of(outputs))

    def deployed_probabilities(self, outputs: Any) -> Tensor:
        cosine = layers.Dense(self.num_classes, use_bias=False, name="prototypes")
        cosine.build((None, self.settings.width))
        cosine.kernel.assign(self._kernel())
        return self._mean_prediction(outputs, cosine)

    def _mean_prediction(self, outputs: Any, to_logits: Any) -> Tensor:
        features = pooling.features_of(outputs)
        first, second = (ops.softmax(to_logits(each(features))) for each in self.projectors)
        return (first + second) / 2


class Prototypes(StoredByName):
    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.vectors = self.add_weight((classes, width), "glorot_uniform", name="vectors")
        self.built = True

    def directions(self) -> Tensor:
        return unit(self.vectors.value)
