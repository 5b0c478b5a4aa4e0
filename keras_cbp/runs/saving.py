"""Writing the deployable models of a run."""

from pathlib import Path
from typing import Any

import keras
from keras import layers, ops

from keras_cbp import storage
from keras_cbp.data.classes import Classes
from keras_cbp.data.decoding import Size
from keras_cbp.runs.folder import write_versioned
from keras_cbp.settings.backbone import Backbone


def with_preprocessing(
    classifier: keras.Model, frozen: keras.Model | None, stored: Size, size: int
) -> keras.Model:
    """From uint8 images of the stored size to probabilities."""
    images = keras.Input((*stored, 3), dtype="uint8", name="images")
    values = ops.cast(images, "float32")
    if margin := stored[0] - size:
        edges = (margin // 2, margin - margin // 2)
        values = layers.Cropping2D((edges, edges))(values)
    values = classifier(frozen(values) if frozen else values)
    return keras.Model(images, layers.Identity(name="probabilities")(values), name="model")


def save_model(model: keras.Model, path: Path) -> None:
    with storage.atomic(path) as partial:
        model.save(partial)


def describe_classifier(
    path: Path, classes: Classes, stored: Size | None, backbone: Backbone, **more: Any
) -> None:
    resize = {
        "method": "bicubic",
        "antialias": True,
        "keep_aspect_ratio": False,
        "with_pillow": "ImageOps.exif_transpose(image).convert('RGB')"
        ".resize((width, height), Image.Resampling.BICUBIC)",
    }
    description = {
        "task": "adaptation",
        "classes": classes.names,
        "input_size": stored and list(stored),
        "resize": stored and resize,
        "aliases": {old: new for old, new in classes.aliases.items() if old != new},
        "chosen_classes": bool(classes.aliases),
        "precision": backbone.effective_precision,
    }
    write_versioned(path, description | more)
