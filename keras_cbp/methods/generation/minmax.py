"""Image generation by min-max alignment."""

import keras
from keras import ops

from keras_cbp.backends import Tensor
from keras_cbp.layers import dcgan
from keras_cbp.layers.alignment import Alignment
from keras_cbp.methods.generation.generating import GeneratingGame
from keras_cbp.settings import methods


@keras.saving.register_keras_serializable("keras_cbp")
class MinMaxGenerator(GeneratingGame):
    """A convolutional confusion network raises the Gaussian KL between real and generated images.

    Paper: Herath, Harandi, Fernando and Nock (2019), Min-Max Statistical Alignment for Transfer
    Learning.

    Example:
        >>> model = keras_cbp.MinMaxGenerator(image_size=16, filters=8)
        >>> images = model.predict(np.zeros((4, 100)), verbose=0)
    """

    Settings = methods.MinMaxGenerator

    def build_critic(self) -> None:
        own = self.settings
        self.critic = dcgan.encoder(
            own.image_size, own.filters, own.hidden, own.width, own.clip, normalise=False
        )
        self.alignment = Alignment(own.width, None)

    def distance(self, real: Tensor, generated: Tensor, for_generator: bool) -> Tensor:
        # Noise hides giveaways, such as exactly black pixels, that say nothing about shape.
        real, generated = (
            each + self.tuned["instance_noise"] * keras.random.normal(each.shape, seed=self.noise)
            for each in (real, generated)
        )
        codes = [self.critic(real), self.critic(generated)]
        ridge = self.tuned["ridge"]
        if for_generator:
            # The ridge follows the codes' variance. Were that differentiated, the generator would
            # gain by scattering its codes as much as by moving them towards the real ones.
            variance = sum(ops.mean(ops.var(each, axis=0)) for each in codes) + 1e-12
            ridge = ridge * ops.stop_gradient(variance) / variance
        kl = self.alignment.divergence(codes[0], codes[1], self.tuned["accumulation"], ridge)
        # The KL spans orders of magnitude; its logarithm has the same optima and steady steps.
        return ops.log1p(self.log("kl", kl))
