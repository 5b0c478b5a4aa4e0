"""Certain predictions."""

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.terms.term import Term


class Entropy(Term):
    key = "entropy"

    def loss(self, method: keras.Model, logits: list[Tensor], *_: Tensors) -> Tensor:
        return sum(ops.mean(losses.entropy(each)) for each in logits)
