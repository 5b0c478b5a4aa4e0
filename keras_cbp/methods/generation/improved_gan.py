"""Improved GAN, in its form that needs no labels."""

import keras
from keras import layers, ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.layers import dcgan, networks
from keras_cbp.methods.generation.generating import GeneratingGame
from keras_cbp.settings import methods

_ROW_WIDTH = 5


@keras.saving.register_keras_serializable("keras_cbp")
class ImprovedGAN(GeneratingGame):
    """A GAN whose critic also sees how alike the images of a batch are, and so notices a collapse.

    Paper: Salimans, Goodfellow, Zaremba, Cheung, Radford and Chen (2016), Improved Techniques for
    Training GANs.

    Example:
        >>> model = keras_cbp.ImprovedGAN(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """

    Settings = methods.ImprovedGAN

    def build_critic(self) -> None:
        own = self.settings
        self.critic = dcgan.encoder(
            own.image_size, own.filters, own.hidden, own.width, own.clip, normalise=True
        )
        self.projection = networks.chain(
            own.width,
            layers.Dense(own.rows * _ROW_WIDTH, use_bias=False),
            layers.Reshape((own.rows, _ROW_WIDTH)),
        )
        self.verdict = networks.linear(own.width + own.rows, 1)

    def players(self) -> dict[str, list[keras.Layer]]:
        return super().players() | {"critic": [self.critic, self.projection, self.verdict]}

    def distance(self, real: Tensor, generated: Tensor, for_generator: bool) -> Tensor:
        fakes = self._logits(generated)
        if for_generator:
            return ops.mean(losses.binary_cross_entropy(fakes, True))
        reals, doubt = self._logits(real), self.tuned["smoothing"]
        # The cross-entropy against 1 - doubt.
        on_real = losses.binary_cross_entropy(reals, True) + doubt * reals
        return -ops.mean(on_real + losses.binary_cross_entropy(fakes, False))

    def _logits(self, images: Tensor) -> Tensor:
        features = ops.leaky_relu(self.critic(images, training=True), 0.2)
        return self.verdict(ops.concatenate([features, crowding(self.projection(features))], 1))


def crowding(rows: Tensor) -> Tensor:
    """For each example and row, the sum of exp(-L1 distance) to that row of the other examples."""
    distances = ops.sum(ops.abs(rows[:, None] - rows[None]), axis=-1)
    return ops.sum(ops.exp(-distances), axis=1) - 1
