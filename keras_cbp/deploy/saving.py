"""Writing the deployable models of a run."""

from pathlib import Path
from typing import Any

import keras
from keras import layers, ops

from keras_cbp import storage
from keras_cbp.data.reading.classes import Classes
from keras_cbp.runs.folder import write_versioned
from keras_cbp.settings.augmentation import Frame
from keras_cbp.settings.backbone import Backbone


def with_preprocessing(
    classifier: keras.Model, frozen: keras.Model | None, frame: Frame, size: int
) -> keras.Model:
    """From uint8 images of the stored size to probabilities."""
    images = keras.Input((*frame.size, 3), dtype="uint8", name="images")
    values = ops.cast(images, "float32")
    if margin := frame.size[0] - size:
        edges = (margin // 2, margin - margin // 2)
        values = layers.Cropping2D((edges, edges))(values)
    values = classifier(frozen(values) if frozen else values)
    return keras.Model(images, layers.Identity(name="probabilities")(values), name="model")


def save_model(model: keras.Model, path: Path) -> None:
    with storage.atomic(path) as partial:
        model.save(partial)


def describe_classifier(
    path: Path, classes: Classes, frame: Frame | None, backbone: Backbone, **more: Any
) -> None:
    description = {
        "task": "adaptation",
        "classes": classes.names,
        "input_size": frame and list(frame.size),
        "resize": frame and _resizing(frame),
        "aliases": {old: new for old, new in classes.aliases.items() if old != new},
        "chosen_classes": bool(classes.aliases),
        "precision": backbone.effective_precision,
    }
    write_versioned(path, description | more)


def _resizing(frame: Frame) -> dict[str, Any]:
    call = "ImageOps.fit(image, " if frame.keep_aspect else "image.resize("
    return {
        "method": "bicubic",
        "antialias": True,
        "crop_to_aspect_ratio": frame.keep_aspect,
        "with_pillow": f"{call}(width, height), Image.Resampling.BICUBIC)",
    }
