"""Depthwise convolution with the backend's quickest gradient."""

import keras

from keras_cbp.backends import Tensor, adapter


@keras.saving.register_keras_serializable("keras_cbp")
class FastDepthwiseConv2D(keras.layers.DepthwiseConv2D):
    """The stock layer's results, for one that `suits`."""

    @staticmethod
    def suits(layer: keras.Layer) -> bool:
        return (
            type(layer) is keras.layers.DepthwiseConv2D
            and (layer.kernel_size, layer.dilation_rate) == ((5, 5), (1, 1))
            and (layer.depth_multiplier, layer.data_format) == (1, "channels_last")
            and (layer.padding == "valid" or layer.strides == (1, 1))
            and not layer.use_bias
        )

    def call(self, inputs: Tensor) -> Tensor:
        if not (convolve := adapter().convolve_depthwise):
            return super().call(inputs)
        return self.activation(convolve(inputs, self.kernel, self.strides, self.padding))
