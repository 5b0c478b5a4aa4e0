"""Learning from a few labelled target images, which every adaptation method does alike.

They are normalised in the company of a whole domain's batch, and nothing is recorded. By
themselves they may all be of one class. Normalised by the running statistics, they would teach
the network to outrun those, until every image got their class.
"""

import keras
from keras import layers, ops

from keras_cbp.backends import Tensor
from keras_cbp.engine.step import Tensors
from keras_cbp.layers.statistics import layers_within, unrecorded


def extract(method: keras.Model, batch: Tensors) -> Tensors:
    images, count = batch["labelled"], batch["labelled"].shape[0]
    normalising = layers.BatchNormalization | layers.TorchModuleWrapper
    if any(layer.trainable for layer in layers_within(method.backbone, normalising)):
        images = ops.concatenate([images, batch[_company(method)]])
    with unrecorded(method.backbone):
        features = method.as_features("labelled", method.run_backbone(images, True))
    return {name: values[:count] for name, values in features.items()}


def loss(method: keras.Model, features: Tensors, batch: Tensors) -> Tensor:
    """Their cross-entropy, summed over the heads."""
    own, company = (method.as_outputs(role, features) for role in ("labelled", _company(method)))
    joined = {key: ops.concatenate([own[key], company[key]]) for key in own if own[key] is not None}
    with unrecorded(method):
        # Within a layer's call, `training` reaches every layer that the heads use.
        heads = layers.Lambda(method.head_logits, dtype="float32")(joined, training=True)
    count = batch["labelled"].shape[0]
    return sum(method.classification_loss(logits[:count], batch, "labelled_") for logits in heads)


def _company(method: keras.Model) -> str:
    """The domain whose statistics the model predicts with."""
    return "target" if method.uses_target else "source"
