"""Wasserstein GAN."""

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.layers import dcgan
from keras_cbp.methods.generation.generating import GeneratingGame
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class WGAN(GeneratingGame):
    """A critic with clipped weights scores real images above generated ones.

    Paper: Arjovsky, Chintala and Bottou (2017), Wasserstein GAN.

    Example:
        >>> model = keras_cbp.WGAN(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """

    Settings = methods.WGAN

    def build_critic(self) -> None:
        own = self.settings
        self.critic = dcgan.encoder(
            own.image_size, own.filters, own.hidden, 1, own.clip, normalise=True
        )

    def distance(self, real: Tensor, generated: Tensor, for_generator: bool) -> Tensor:
        return ops.mean(self.critic(real, training=True)) - ops.mean(
            self.critic(generated, training=True)
        )
