"""Minimum class confusion (Jin, Wang, Long and Wang, 2020)."""

import keras

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.terms.term import Term


class ClassConfusion(Term):
    key = "mcc"

    def loss(self, method: keras.Model, logits: list[Tensor], *_: Tensors) -> Tensor:
        temperature = method.tuned["mcc_temperature"]
        return sum(losses.class_confusion(each, temperature) for each in logits)
