"""Batch normalisation in the backend's single kernel."""

import keras
from keras import ops

from keras_cbp.backends import Tensor, adapter


@keras.saving.register_keras_serializable("keras_cbp")
class FusedBatchNormalization(keras.layers.BatchNormalization):
    """The stock layer's results on channels-last maps, without its dozen float32 passes."""

    def call(self, inputs: Tensor, training: bool | None = None, mask: Tensor = None) -> Tensor:
        fused = adapter().normalise_batch
        if not (fused and training and self.trainable):
            return super().call(inputs, training=training)
        scale, offset = ops.convert_to_tensor(self.gamma), ops.convert_to_tensor(self.beta)
        outputs, mean, variance = fused(inputs, scale, offset, self.epsilon)
        for running, batch in ((self.moving_mean, mean), (self.moving_variance, variance)):
            running.assign(running * self.momentum + batch * (1 - self.momentum))
        return outputs
