"""Image generation by min-max alignment (Herath et al., 2019)."""

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.layers import dcgan
from keras_cbp.layers.alignment import Alignment
from keras_cbp.methods.generating import GeneratingGame
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MinMaxGenerator(GeneratingGame):
    """A convolutional confusion network raises the Gaussian KL between real and generated images.

    Example:
        >>> model = keras_cbp.MinMaxGenerator(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """

    Settings = methods.MinMaxGenerator

    def build_critic(self) -> None:
        own = self.settings
        self.critic = dcgan.encoder(
            own.image_size, own.filters, own.width, own.clip, normalise=False
        )
        self.alignment = Alignment(own.width, None)

    def distance(self, real: Tensor, generated: Tensor) -> Tensor:
        kl = self.alignment.divergence(
            self.critic(real),
            self.critic(generated),
            self.tuned["accumulation"],
            self.tuned["ridge"],
        )
        # The KL spans orders of magnitude; its logarithm has the same optima and steady steps.
        return ops.log1p(self.log("kl", kl))
