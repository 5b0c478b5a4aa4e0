"""Generalised zero-shot learning by min-max alignment."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Phase, Tensors
from keras_cbp.errors import InputError
from keras_cbp.layers import networks
from keras_cbp.layers.alignment import Alignment
from keras_cbp.methods.zero_shot.attribute_game import AttributeGame
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MinMaxZeroShot(AttributeGame):
    """A generator learns features from class attributes; a classifier then learns all classes.

    One `fit` runs both stages. The encoder learns alone until progress reaches `head_start`, and
    with the generator until `second_stage`; after that only the final classifier learns.

    Paper: Herath, Harandi, Fernando and Nock (2019), Min-Max Statistical Alignment for Transfer
    Learning.

    Example:
        >>> model = keras_cbp.MinMaxZeroShot(8, np.eye(3), unseen=[2], width=16)
        >>> model.compile()
        >>> data = keras_cbp.pair((np.eye(8, dtype="float32"), np.arange(8) % 2), batch_size=4)
        >>> history = model.fit(data, steps_per_epoch=4, verbose=0)
    """

    Settings = methods.MinMaxZeroShot

    def build_networks(self) -> None:
        settings, width = self.settings, self.settings.width
        self.attributes = self.add_weight(
            self.given_attributes.shape, "zeros", trainable=False, name="attributes"
        )
        self.attributes.assign(_within_seen(self.given_attributes, self.unseen))
        self.encoder = networks.chain(
            self.feature_width, layers.Dense(width), layers.LeakyReLU(0.1)
        )
        self.seen_head = networks.linear(width, self.num_classes)
        self.final_head = networks.linear(width, self.num_classes)
        self.network = networks.chain(self.feature_width, self.encoder, self.final_head)
        steps = []
        for depth, units in enumerate((width, min(width, 512), width, width)):
            steps += [
                layers.Dense(units, use_bias=False),
                networks.batch_normalisation(),
                layers.LeakyReLU(0.1),
            ]
            if depth < 3:
                steps += [layers.Dropout(settings.dropout), layers.GaussianNoise(settings.noise)]
        self.generator = networks.chain(self.given_attributes.shape[1], *steps)
        confusion = networks.confusion_network((width,)) if settings.confusion else None
        self.alignment = Alignment(width, confusion)
        self.choices = keras.random.SeedGenerator()

    def class_weights(self, given: Mapping[Any, float]) -> np.ndarray:
        weights = super().class_weights(given)
        if any(weights[index] != 1 for index in self.unseen):
            raise InputError("class_weight weighs seen classes; generated_ratio weighs the unseen.")
        return weights

    def players(self) -> dict[str, list[keras.Layer]]:
        return {
            "encoder": [self.encoder, self.seen_head],
            "generator": [self.generator, self.alignment],
            "classifier": [self.final_head],
        }

    def phases(self) -> list[Phase]:
        start, switch = self.settings.head_start, self.settings.second_stage
        return [
            Phase("encoder", ("encoder",), self.encoder_loss, during=(0, switch)),
            Phase("generator", ("generator",), self.generator_loss, during=(start, switch)),
            Phase("classifier", ("classifier",), self.classifier_loss, during=(switch, 1)),
        ]

    def encoder_loss(self, _: Tensors, batch: Tensors) -> Tensor:
        return self._seen_error(self.encoder(batch["source"]), batch)

    def generator_loss(self, _: Tensors, batch: Tensors) -> Tensor:
        generated = self.generator(
            ops.take(self.attributes.value, batch["labels"], 0), training=True
        )
        kl = self.alignment.divergence(
            self.encoder(batch["source"]),
            generated,
            self.tuned["accumulation"],
            self.tuned["ridge"],
        )
        return self._seen_error(generated, batch) + self.tuned["weight"] * self.log("kl", kl)

    def classifier_loss(self, _: Tensors, batch: Tensors) -> Tensor:
        count, unseen = batch["labels"].shape[0], len(self.unseen)
        drawn = keras.random.randint((count,), 0, unseen, seed=self.choices)
        labels = ops.take(ops.convert_to_tensor(self.unseen, "int32"), drawn)
        generated = ops.take(self.attributes.value, labels, 0)
        for layer in self.generator.layers[1:]:
            # Noise stays on, but a batch of unseen classes must not be normalised by itself.
            is_noise = isinstance(layer, layers.Dropout | layers.GaussianNoise)
            generated = (
                layer(generated, training=True) if is_noise else layer(generated, training=False)
            )
        real = self.classification_loss(self.network(batch["source"]), batch)
        imagined = losses.cross_entropy(self.final_head(generated), labels)
        # As if the batch held `generated_ratio` times as many examples of each unseen class.
        odds = self.tuned["generated_ratio"] * unseen / (self.num_classes - unseen)
        return (real + odds * ops.mean(imagined)) / (1 + odds)

    def _seen_error(self, encoded: Tensor, batch: Tensors) -> Tensor:
        absent = np.isin(np.arange(self.num_classes), self.unseen) * np.float32(-1e4)
        return self.classification_loss(ops.add(self.seen_head(encoded), absent), batch)


def _within_seen(attributes: np.ndarray, unseen: tuple[int, ...]) -> np.ndarray:
    """Centred unit vectors in the span of the seen classes' attributes.

    Training says nothing about the other directions, where the generator stays random. With fewer
    seen classes than attributes, an unseen class would lie mostly there.
    """
    centred = attributes - np.delete(attributes, unseen, axis=0).mean(axis=0)
    seen = np.delete(centred, unseen, axis=0)
    projected = centred @ np.linalg.pinv(seen, 1e-4) @ seen
    return projected / np.maximum(np.linalg.norm(projected, axis=1, keepdims=True), 1e-12)
