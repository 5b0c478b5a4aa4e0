"""An augmented target image must get the prediction of the plain one."""

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers.statistics import unrecorded
from keras_cbp.methods.terms.term import Term, ramped_mean


class Consistency(Term):
    """The method's own losses and the running statistics see the plain target."""

    key = "consistency"

    def prepare(self, method: keras.Model, batch: Tensors, given: Tensors) -> Tensors:
        return {"augmented": batch["target"], "target": method.view(given["target"])}

    def extract(self, method: keras.Model, features: Tensors, batch: Tensors) -> Tensors:
        with unrecorded(method.backbone):
            return method.as_features("augmented", method.run_backbone(batch["augmented"], True))

    def loss(
        self, method: keras.Model, logits: list[Tensor], features: Tensors, batch: Tensors
    ) -> Tensor:
        plain = ops.mean(ops.softmax(ops.stack(logits)), axis=0)
        augmented = method.probabilities(method.as_outputs("augmented", features))
        return len(logits) * ramped_mean(method, losses.consistency(plain, augmented))
