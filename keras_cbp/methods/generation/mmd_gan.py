"""MMD-GAN."""

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.layers import dcgan
from keras_cbp.methods.generation.generating import GeneratingGame
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MMDGAN(GeneratingGame):
    """An autoencoder with a clipped encoder raises the MMD between real and generated codes.

    Paper: Li, Chang, Cheng, Yang and Póczos (2017), MMD GAN: Towards Deeper Understanding of Moment
    Matching Network.

    Example:
        >>> model = keras_cbp.MMDGAN(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """

    Settings = methods.MMDGAN

    def build_critic(self) -> None:
        own = self.settings
        self.critic = dcgan.encoder(
            own.image_size, own.filters, own.hidden, own.width, own.clip, normalise=True
        )
        self.decoder = dcgan.generator(own.width, own.image_size, own.filters, own.hidden)

    def players(self) -> dict[str, list[keras.Layer]]:
        return super().players() | {"critic": [self.critic, self.decoder]}

    def distance(self, real: Tensor, generated: Tensor, for_generator: bool) -> Tensor:
        codes = [self.critic(images, training=True) for images in (real, generated)]
        mmd = self.log("mmd", ops.sqrt(ops.relu(losses.fixed_kernel_mmd(*codes)) + 1e-12))
        # Codes and their negatives have the same MMD. The real ones are held to be the larger.
        reversal = ops.mean(ops.relu(ops.mean(codes[1], axis=0) - ops.mean(codes[0], axis=0)))
        distance = mmd - self.tuned["order_weight"] * reversal
        if for_generator:
            return distance
        error = sum(
            ops.mean(ops.square(ops.subtract(self.decoder(code, training=True), images)))
            for code, images in zip(codes, (real, generated), strict=True)
        )
        return distance - self.tuned["reconstruction_weight"] * self.log("reconstruction", error)
