"""Certain predictions whose classes are evenly used."""

import keras

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.methods.terms.term import Term


class InformationMaximisation(Term):
    key = "im"

    def loss(self, method: keras.Model, logits: list[Tensor], *_: Tensors) -> Tensor:
        return sum(map(losses.information_maximisation, logits))
