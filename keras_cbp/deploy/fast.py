"""A stored classifier and its baseline as one network, rewritten for this machine."""

from typing import Any

import keras

from keras_cbp.backbones import rewriting
from keras_cbp.backbones.batches import FunctionModel, Runner
from keras_cbp.deploy import stored
from keras_cbp.engine import devices


def runner(model: stored.Stored, precision: str, with_baseline: bool) -> Runner:
    """It gives a list: the model's probabilities, and then the baseline's if there is one."""
    devices.announce()
    network = model.load()
    if with_baseline and model.run and (model.run / "baseline.keras").exists():
        network = _joined(network, stored.load(model.run / "baseline.keras"))
    fast = rewriting.with_fast_backbone(network, rewriting.policy_for(precision))
    listed = FunctionModel(fast, lambda model, inputs: keras.tree.flatten(model(inputs)))
    return Runner(listed, tuple(size or 256 for size in network.input.shape[1:]))


def _joined(network: keras.Model, baseline: keras.Model) -> keras.Model:
    """The two differ only in the layer "classifier", so a frozen backbone runs once for both."""
    second = baseline if baseline.name == "classifier" else baseline.get_layer("classifier")
    second.name = "baseline"
    outputs = []

    def call(layer: Any, *args: Any, **kwargs: Any) -> Any:
        if layer.name == "classifier":
            outputs.append(second(*args))
        return layer(*args, **kwargs)

    first = keras.models.clone_model(network, clone_function=lambda each: each, call_function=call)
    return keras.Model(first.input, [first.output, *outputs])
