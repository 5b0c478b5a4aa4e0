"""Multi-representation adaptation network."""

from typing import Any

import keras
from keras import layers, ops

from keras_cbp import losses
from keras_cbp.backbones import pooling
from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers import networks
from keras_cbp.methods.adaptation.method import Method
from keras_cbp.settings import methods

# Each branch's (filters, kernel size). The last branch pools first.
_BRANCHES = ([(64, 1)], [(48, 1), (64, 5)], [(64, 1), (96, 3), (96, 3)], [(64, 1)])


@keras.saving.register_keras_serializable("keras_cbp")
class MRAN(Method):
    """Matches the domains class by class in four branches that read the feature maps.

    Paper: Zhu et al. (2019), Multi-Representation Adaptation Network for Cross-Domain Image
    Classification.

    Example:
        >>> model = keras_cbp.MRAN(keras_cbp.load_backbone("small_cnn"), num_classes=10)
    """

    Settings = methods.MRAN

    @property
    def uses_maps(self) -> bool:
        return True

    def build_heads(self, width: int) -> None:
        maps = keras.Input(self.maps_shape)
        branches = []
        for index, convolutions in enumerate(_BRANCHES):
            steps = [step for each in convolutions for step in networks.convolution(*each)]
            if index == len(_BRANCHES) - 1:
                steps.insert(0, layers.AveragePooling2D(3, 1, "same"))
            branch = networks.chain(self.maps_shape, *steps, layers.GlobalAveragePooling2D())
            branches.append(branch(maps))
        self.bottleneck = keras.Model(maps, layers.Concatenate()(branches))
        self.head = networks.linear(self.bottleneck.output.shape[-1], self.num_classes)

    def embed(self, features: Tensors) -> tuple[Any, Any]:
        return super().embed({"source": features["source_maps"], "target": features["target_maps"]})

    def adaptation_loss(self, embedded: Any, logits: Any, batch: Tensors) -> Tensor:
        members = ops.one_hot(batch["labels"], self.num_classes)
        guesses = ops.one_hot(ops.argmax(logits[1], axis=1), self.num_classes)
        total, start = 0.0, 0
        for convolutions in _BRANCHES:
            end = start + convolutions[-1][0]
            source, target = (each[:, start:end] for each in embedded)
            total, start = total + losses.conditional_mmd(source, target, members, guesses), end
        return total

    def probabilities(self, outputs: Any) -> Tensor:
        return ops.softmax(self.head(self.bottleneck(pooling.maps_of(outputs))))
