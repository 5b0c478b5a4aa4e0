"""What image generators share."""

from typing import Any

import keras
from keras import layers, ops

from keras_cbp.backbones import rewriting
from keras_cbp.backends import Tensor
from keras_cbp.data.batching.pairing import Pair
from keras_cbp.engine.game import Game, in_float32
from keras_cbp.engine.step import Phase, Tensors
from keras_cbp.errors import InputError
from keras_cbp.layers import dcgan, networks
from keras_cbp.layers.views import as_rgb, drawn_for, view


class GeneratingGame(Game):
    """A critic raises `distance` between real and generated images; the generator lowers it.

    Each of the critic's `repeats` turns takes its own share of the batch. `predict` turns standard
    normal noise into images with values 0-255.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        own = self.settings
        self.image_size = (own.image_size, own.image_size)
        self.noise = keras.random.SeedGenerator()
        with in_float32():
            self.network = dcgan.generator(own.noise_width, own.image_size, own.filters, own.hidden)
            self.build_critic()

    def build_critic(self) -> None:
        """Set `self.critic`."""
        raise NotImplementedError

    def distance(self, real: Tensor, generated: Tensor, for_generator: bool) -> Tensor:
        raise NotImplementedError

    def players(self) -> dict[str, list[keras.Layer]]:
        return {"critic": [self.critic], "generator": [self.network]}

    def phases(self) -> list[Phase]:
        return [
            Phase(
                "critic",
                ("critic",),
                lambda _, batch: -self._distance(batch, False),
                self.settings.repeats,
            ),
            Phase("generator", ("generator",), lambda _, batch: self._distance(batch, True)),
        ]

    def _distance(self, batch: Tensors, for_generator: bool) -> Tensor:
        count = batch["source"].shape[0] // self.settings.repeats
        real = batch["source"][batch["turn"] * count : (batch["turn"] + 1) * count]
        noise = keras.random.normal((count, self.settings.noise_width), seed=self.noise)
        return self.log(
            "distance", self.distance(real, self.network(noise, training=True), for_generator)
        )

    def open(self, pair: Pair) -> None:
        if pair.batch_size < 2 * self.settings.repeats:
            raise InputError("The batch size must be at least twice the critic's repeats.")
        if pair.has_labels:
            raise InputError("A generator learns from the source alone: leave out labels.")
        pair.open(self.image_size)

    def prepare(self, batch: Tensors) -> Tensors:
        images = view(as_rgb(batch["source"]), self.image_size, *drawn_for(batch, "source"))
        return {"source": images / 127.5 - 1}

    def typical_inputs(self, batch: Tensors) -> Tensor:
        shape = len(batch["source"]), self.settings.noise_width
        return keras.random.normal(shape, seed=self.noise)

    def call(self, noise: Tensor, training: bool = False) -> Tensor:
        return ops.clip((self.network(noise, training=training) + 1) * 127.5, 0, 255)

    def generator(self) -> keras.Model:
        """A copy of stock layers from noise to images, which loads without this package."""
        whole = networks.chain(
            self.settings.noise_width,
            self.network,
            layers.Rescaling(127.5, 127.5),
            layers.ReLU(max_value=255),
        )
        return rewriting.portable(whole)
