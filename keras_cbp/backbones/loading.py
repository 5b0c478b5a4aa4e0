"""A backbone by name, with its preprocessing inside."""

import json
import re
import zipfile
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from keras_cbp.backbones import pooling, pretrained, rewriting, small
from keras_cbp.errors import InputError
from keras_cbp.settings.backbone import OPENVINO_PRECISIONS, Backbone

_STAGE = re.compile(r"(?:stack|layers?|block)_?(\d+)")


def load_backbone(name: str, **settings: Any) -> keras.Model:
    """A model from RGB images with values 0-255 to features, ready to be fine-tuned.

    Args:
        name: A Hugging Face name, a preset folder, a `.keras` file, `keras_cv:PRESET`,
            `small_cnn`, `digit_cnn` or `minmax_cnn`.
        **settings: The other keys of a recipe's `backbone` section, such as `image_size`.

    Example:
        >>> backbone = keras_cbp.load_backbone("small_cnn", image_size=16)
    """
    parsed = Backbone.parse({"name": name, **settings}, "backbone")
    if parsed.precision in OPENVINO_PRECISIONS:
        raise InputError(
            f"{parsed.precision} serves the frozen features of a run, not Keras models."
        )
    return trainable_backbone(parsed)


def trainable_backbone(settings: Backbone) -> keras.Model:
    policy = rewriting.policy_for(settings.effective_precision)
    model = rewriting.for_training(plain_backbone(settings), policy)
    if settings.frozen:
        model.trainable = False
    elif settings.frozen_stages:
        _freeze_stages(model, settings.frozen_stages)
    return model


def plain_backbone(settings: Backbone) -> keras.Model:
    """In float32, and of stock layers."""
    name, size = settings.name, settings.size
    if name == "small_cnn":
        return small.small_cnn(size, settings.filters or 32)
    if name == "digit_cnn":
        return small.digit_cnn(size, settings.filters or 16)
    if name == "minmax_cnn":
        first = settings.filters or 64
        return small.minmax_cnn(size, first, first if first <= 64 else 2 * first)
    if name.endswith(".keras"):
        network = pretrained.Network(_from_file(name, size), 1.0, 0.0)
    elif name.startswith("keras_cv:"):
        network = pretrained.from_keras_cv(name.partition(":")[2], size, settings.pretrained)
    else:
        network = pretrained.from_preset(settings)

    images = keras.Input((size, size, 3))
    pixels = layers.Rescaling(network.scale, network.offset)(images)
    wants_dict = isinstance(getattr(network.model, "input", None), dict)
    outputs = network.model({"images": pixels} if wants_dict else pixels)
    features = outputs.get("features") if isinstance(outputs, dict) else outputs
    if not isinstance(features, keras.KerasTensor):
        raise InputError(f"The backbone {name} must give one tensor, or a dict with 'features'.")
    if not isinstance(outputs, dict) and len(outputs.shape) == 3:
        outputs = _pool_tokens(outputs, settings.tokens)
    model = keras.Model(images, outputs, name="backbone")
    if name.endswith(".keras") and _is_classifier(model, name):
        raise InputError(
            f"{name} is a classifier, but a backbone must give features. Save it without its "
            "last layers, as in keras.Model(model.inputs, model.layers[-2].output).save(...)."
        )
    return model


def _pool_tokens(tokens: keras.KerasTensor, which: str) -> keras.KerasTensor:
    if which == "class":
        return tokens[:, 0]
    patches = layers.GlobalAveragePooling1D()(tokens[:, 1:])
    return ops.concatenate([tokens[:, 0], patches], axis=1)


def _from_file(path: str, size: int) -> keras.Model:
    try:
        model = keras.saving.load_model(path, compile=False, safe_mode=True)
    except (ValueError, TypeError, OSError) as error:
        raise InputError(f"The backbone {path} cannot be loaded: {str(error)[:300]}") from error
    shape = rewriting.input_shape(model)
    if len(shape) != 3 or shape[2] != 3 or {*shape[:2]} - {None, size}:
        raise InputError(
            f"The backbone {path} takes {shape}, not RGB images of {size} x {size}. "
            "Set backbone.image_size to match."
        )
    return model


def _is_classifier(model: keras.Model, path: str) -> bool:
    """It gives probabilities or a single score, or its file says that it was trained on classes."""
    with zipfile.ZipFile(path) as archive:
        compiled = json.loads(archive.read("config.json")).get("compile_config") or {}
    noise = np.random.default_rng(0).uniform(0, 255, (2, *rewriting.input_shape(model)))
    outputs = ops.convert_to_numpy(pooling.features_of(model(noise.astype("float32"))))
    return (
        "crossentropy" in str(compiled.get("loss")).lower()
        or outputs.shape[-1] == 1
        or (outputs.min() >= 0 and np.allclose(outputs.sum(axis=-1), 1, atol=1e-2))
    )


def _freeze_stages(model: keras.Model, count: int) -> None:
    """Freeze the stem and the first `count` stages of a CNN, or blocks of a transformer."""
    weights = model.weights
    numbers = [_STAGE.search(weight.path) for weight in weights]
    stages = list(dict.fromkeys(number[1] for number in numbers if number))
    if count >= len(stages):
        raise InputError(
            f"backbone.frozen_stages must be below {len(stages)} for this backbone. "
            "To freeze all of it, set backbone.frozen to true."
        )
    end = next(i for i, number in enumerate(numbers) if number and number[1] == stages[count])
    frozen = {id(weight) for weight in weights[:end]}
    for weight in weights[:end]:
        weight.trainable = False

    def settle(layer: layers.Layer) -> None:
        # A frozen batch normalisation must also stop following the batch.
        if layer.weights and all(id(weight) in frozen for weight in layer.weights):
            layer.trainable = False
        elif isinstance(layer, keras.Model):
            for inner in layer.layers:
                settle(inner)

    settle(model)
