"""Conditional domain-adversarial network."""

import keras
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.layers.gradients import scale_gradient
from keras_cbp.methods.adaptation.dann import DANN
from keras_cbp.settings import methods

# A larger outer product is replaced by a random sketch of it.
_LARGEST_PRODUCT = 4096
_SKETCH = 1024


@keras.saving.register_keras_serializable("keras_cbp")
class CDAN(DANN):
    """DANN whose discriminator reads the outer product of embedding and prediction.

    Paper: Long, Cao, Wang and Jordan (2018), Conditional Adversarial Domain Adaptation.

    Example:
        >>> model = keras_cbp.CDAN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.CDAN

    def build_heads(self, width: int) -> None:
        sizes = (self.settings.width, self.num_classes)
        self.sketches = [
            self.add_weight(
                (size, _SKETCH),
                keras.initializers.RandomNormal(0, 1),
                trainable=False,
                name="sketch",
            )
            for size in (sizes if sizes[0] * sizes[1] > _LARGEST_PRODUCT else ())
        ]
        super().build_heads(width)

    def discriminator_width(self) -> int:
        return _SKETCH if self.sketches else self.settings.width * self.num_classes

    def discriminator_input(self, embedded: Tensor, logits: Tensor) -> Tensor:
        guesses = ops.stop_gradient(ops.softmax(logits))
        if not self.sketches:
            return ops.reshape(
                embedded[:, None] * guesses[..., None], (-1, self.discriminator_width())
            )
        product = ops.matmul(embedded, self.sketches[0]) * ops.matmul(guesses, self.sketches[1])
        return product / _SKETCH**0.5

    def example_weights(self, logits: Tensor) -> Tensor:
        if not self.settings.entropy_weighting:
            return 1.0
        # As in the authors' code, a reversed gradient passes through the entropy.
        weights = 1 + ops.exp(-scale_gradient(losses.entropy(logits), -self.adaptation_weight))
        return weights / ops.stop_gradient(ops.mean(weights))
