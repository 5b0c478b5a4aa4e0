"""Backbones from keras-hub and keras-cv, each with the pixel statistics it was trained on."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
from safetensors import SafetensorError

from keras_cbp.backbones import siglip
from keras_cbp.errors import InputError
from keras_cbp.settings.backbone import UNTRAINED_RESNETS

_IMAGENET = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


@dataclass
class Network:
    """A model of normalised images, and how 0-255 pixels become those."""

    model: keras.Model
    scale: Any
    offset: Any


def from_preset(name: str, size: int, pretrained: bool) -> Network:
    import keras_hub

    if not pretrained and (blocks := _resnet_blocks(name)):
        return _normalised(_untrained_resnet(blocks, size), *_IMAGENET)
    folder = preset_folder(name, pretrained)
    try:
        model = _read(folder, size, pretrained)
    except (ValueError, TypeError, FileNotFoundError, SafetensorError) as error:
        raise InputError(
            f"The backbone '{name}' cannot be loaded for images of {size} pixels: {error}\n"
            "DINOv2, SigLIP, ViT and ResNets from timm are supported."
        ) from error
    if (description := folder / "preprocessor_config.json").exists():
        config = json.loads(description.read_text())
        return _normalised(model, config["image_mean"], config["image_std"])
    try:
        converter = keras_hub.layers.ImageConverter.from_preset(str(folder))
    except (ValueError, FileNotFoundError):
        converter = None
    if converter is None:
        # A preset saved from a bare backbone does not say; these are its family's statistics.
        is_vit = isinstance(model, keras_hub.models.ViTBackbone)
        return _normalised(model, *(([0.5] * 3, [0.5] * 3) if is_vit else _IMAGENET))
    return Network(model, converter.scale or 1.0, converter.offset or 0.0)


def _read(folder: Path, size: int, pretrained: bool) -> keras.Model:
    import keras_hub

    config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") == "siglip":
        return siglip.image_encoder(folder, config, size, pretrained)
    model = keras_hub.models.Backbone.from_preset(
        str(folder), load_weights=pretrained, image_shape=(size, size, 3), dtype="float32"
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


def preset_folder(name: str, pretrained: bool) -> Path:
    """Where a preset's files are, after downloading them if need be."""
    if Path(name).is_dir():
        return Path(name)

    import huggingface_hub
    from huggingface_hub import errors

    repository = name.removeprefix("hf://")

    def fetch(file: str) -> Path:
        # The cache is asked first: a run needs no network, and its weights do not change under it.
        cached = huggingface_hub.try_to_load_from_cache(repository, file)
        return Path(
            cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(repository, file)
        )

    try:
        config = fetch("config.json")
        content = json.loads(config.read_text())
        if "registered_name" in content:
            return Path(huggingface_hub.snapshot_download(repository))
        if "model_type" in content:
            fetch("preprocessor_config.json")
        return fetch("model.safetensors").parent if pretrained else config.parent
    except (OSError, ValueError, errors.EntryNotFoundError, errors.HfHubHTTPError) as error:
        raise InputError(
            f"The backbone '{name}' is not a local folder, and could not be downloaded from "
            f"https://huggingface.co/{repository} ({type(error).__name__}). Check the name and "
            "the network, or put its files in a folder and set backbone.name to that folder."
        ) from error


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


def _resnet_blocks(name: str) -> tuple[str, list[int]] | None:
    return UNTRAINED_RESNETS.get(name.removeprefix("hf://").removeprefix("timm/").split(".")[0])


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
