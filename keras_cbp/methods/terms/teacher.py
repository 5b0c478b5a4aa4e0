"""Distillation: another model says what each target image is."""

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.terms.term import Term


class Teacher(Term):
    """Reads `batch["teacher"]`: a row of probabilities for each target image, or of zeros.

    They come with the batch, so that no model or checkpoint grows with the target. Without them,
    as when a finished student trains on, the teacher abstains.
    """

    key = "teacher"

    def extract(self, method: keras.Model, features: Tensors, batch: Tensors) -> Tensors:
        return {"teacher": ops.convert_to_tensor(batch["teacher"])} if "teacher" in batch else {}

    def pseudo_labels(self, features: Tensors) -> Tensor | None:
        return features.get("teacher")

    def loss(
        self, method: keras.Model, logits: list[Tensor], features: Tensors, batch: Tensors
    ) -> Tensor:
        rows = batch.get("teacher", ops.zeros_like(logits[0]))
        return sum(ops.mean(losses.cross_entropy(each, rows)) for each in logits)
