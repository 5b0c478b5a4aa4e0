"""What zero-shot methods share."""

from collections.abc import Iterable
from typing import Annotated, Any

import keras
import numpy as np

from keras_cbp.backbones import rewriting
from keras_cbp.backends import Tensor
from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine.game import Game, in_float32
from keras_cbp.errors import InputError
from keras_cbp.methods.classifier import ClassifierGame


class AttributeGame(ClassifierGame):
    """A classifier of feature vectors, some of whose classes are known by attributes alone.

    A subclass builds `self.network`, from features to logits, in `build_networks`.
    """

    network: keras.Model

    def __init__(
        self,
        feature_width: Annotated[int, "Of the images' feature vectors."],
        attributes: Annotated[Any, "An array with one row per class."],
        unseen: Annotated[Iterable[int], "The rows of the classes that have no images."],
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self.feature_width, self.num_classes = feature_width, len(attributes)
        self.unseen = tuple(sorted({int(index) for index in unseen}))
        if not (
            0 < len(self.unseen) < self.num_classes
            and set(self.unseen) <= set(range(self.num_classes))
        ):
            raise InputError("`unseen` must number some of the rows of `attributes`, and not all.")
        self.given_attributes = np.asarray(attributes, "float32")
        with in_float32():
            self.build_networks()

    def build_networks(self) -> None:
        raise NotImplementedError

    def open(self, pair: Pair) -> None:
        if pair.has_labels:
            raise InputError("Zero-shot methods learn from the source alone: leave out labels.")
        super().open(pair)

    def same_program(self, other: Game) -> bool:
        return super().same_program(other) and self.unseen == other.unseen

    def become(self, other: Game) -> None:
        super().become(other)
        self.given_attributes = other.given_attributes

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        return keras.ops.softmax(self.network(inputs))

    def classifier(self) -> keras.Model:
        inputs = keras.Input((self.feature_width,))
        return rewriting.portable(keras.Model(inputs, self.call(inputs), name="classifier"))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "feature_width": self.feature_width,
            "attributes": self.given_attributes.tolist(),
            "unseen": list(self.unseen),
        }
