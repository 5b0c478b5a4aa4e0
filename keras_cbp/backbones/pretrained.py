"""Backbones from keras-hub and keras-cv, each with the pixel statistics it was trained on."""

import contextlib
import io
from dataclasses import dataclass
from typing import Any

import keras
from safetensors import SafetensorError

from keras_cbp.backbones import initialisers, mobilenet, siglip
from keras_cbp.backbones.presets import SUPPORTED, Preset
from keras_cbp.errors import InputError
from keras_cbp.settings.backbone import UNTRAINED_RESNETS, Backbone

_IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


@dataclass
class Network:
    """A model of normalised images, and how 0-255 pixels become those."""

    model: keras.Model
    scale: Any
    offset: Any


def from_preset(settings: Backbone) -> Network:
    size = settings.size
    if blocks := settings.untrained_resnet:
        return _normalised(_untrained_resnet(blocks, size), *_IMAGENET)
    preset = Preset(settings)
    if settings.pretrained:
        preset.fetch_image_weights()
    try:
        with initialisers.skipped() if settings.pretrained else contextlib.nullcontext():
            model = _read(preset, size, settings.pretrained)
    except (ValueError, TypeError, KeyError, OSError, SafetensorError) as error:
        raise InputError(
            f"The backbone '{preset.name}' cannot be loaded for images of {size} pixels: "
            f"{error}\n{SUPPORTED}"
        ) from error
    return _with_statistics(model, preset)


def _with_statistics(model: keras.Model, preset: Preset) -> Network:
    timm = preset.config.get("pretrained_cfg", {})
    if "mean" in timm and "std" in timm:
        return _normalised(model, timm["mean"], timm["std"])
    config = preset.preprocessing()
    if "image_mean" in config and "image_std" in config:
        return _normalised(model, config["image_mean"], config["image_std"])
    import keras_hub

    try:
        converter = keras_hub.layers.ImageConverter.from_preset(str(preset.folder))
    except ValueError, FileNotFoundError:
        converter = None
    if converter is None:
        # A preset saved from a bare backbone does not say; these are its family's statistics.
        halves = preset.is_siglip or isinstance(model, keras_hub.models.ViTBackbone)
        return _normalised(model, *(([0.5] * 3, [0.5] * 3) if halves else _IMAGENET))
    return Network(model, converter.scale or 1.0, converter.offset or 0.0)


def _read(preset: Preset, size: int, pretrained: bool) -> keras.Model:
    if preset.is_siglip:
        return siglip.image_encoder(preset, size, pretrained)
    for family in filter(str(preset.config.get("architecture")).startswith, mobilenet.FAMILIES):
        return mobilenet.network(family, preset.tensors(""), size, pretrained)
    import keras_hub

    # Some of keras-hub's converters print a line for every layer.
    with contextlib.redirect_stdout(io.StringIO()):
        model = keras_hub.models.Backbone.from_preset(
            str(preset.folder),
            load_weights=pretrained,
            image_shape=(size, size, 3),
            dtype="float32",
        )
    is_dinov2 = isinstance(model, keras_hub.models.DINOV2Backbone)
    return _with_fixed_positions(model) if is_dinov2 else model


def from_keras_cv(name: str, size: int, pretrained: bool) -> Network:
    try:
        import keras_cv
    except ImportError:
        raise InputError("keras-cv backbones need TensorFlow: pip install tensorflow") from None

    shape = (size, size, 3)
    if not pretrained and name in UNTRAINED_RESNETS:
        blocks = UNTRAINED_RESNETS[name]
        model = keras_cv.models.ResNetBackbone(
            stackwise_filters=[64, 128, 256, 512],
            stackwise_blocks=blocks[1],
            stackwise_strides=[1, 2, 2, 2],
            block_type="basic_block" if blocks[0] == "basic_block" else "block",
            include_rescaling=True,
            input_shape=shape,
        )
        return Network(model, 1.0, 0.0)
    try:
        model = keras_cv.models.Backbone.from_preset(
            name, load_weights=pretrained, input_shape=shape
        )
    except Exception as error:  # Kaggle's client has no common error class.
        raise InputError(
            f"keras-cv could not load the preset '{name}', which it fetches from Kaggle: {error}"
        ) from error
    return Network(model, 1.0 if model.include_rescaling else 1 / 255, 0.0)


def _with_fixed_positions(model: keras.Model) -> keras.Model:
    """Rebuild DINOv2 around position embeddings of its input size.

    It otherwise interpolates them at every load, and backends differ in how.
    """
    config = model.get_config()
    fixed = type(model).from_config(config | {"position_embedding_shape": config["image_shape"]})
    positions = model.embeddings.interpolated_position_embeddings
    for new, old in zip(fixed.weights, model.weights, strict=True):
        new.assign(positions if old is model.embeddings.position_embeddings else old)
    return fixed


def _untrained_resnet(blocks: tuple[str, list[int]], size: int) -> keras.Model:
    import keras_hub

    return keras_hub.models.ResNetBackbone(
        input_conv_filters=[64],
        input_conv_kernel_sizes=[7],
        stackwise_num_filters=[64, 128, 256, 512],
        stackwise_num_blocks=blocks[1],
        stackwise_num_strides=[1, 2, 2, 2],
        block_type=blocks[0],
        image_shape=(size, size, 3),
    )


def _normalised(model: keras.Model, mean: list[float], deviation: list[float]) -> Network:
    return Network(
        model,
        [1 / (255 * each) for each in deviation],
        [-centre / each for centre, each in zip(mean, deviation, strict=True)],
    )
