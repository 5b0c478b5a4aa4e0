"""A classifier as it is deployed: the whole network, and the description that goes beside it."""

from typing import Any

import keras
from keras import layers, ops

from keras_cbp.data.reading.classes import Classes
from keras_cbp.settings.augmentation import Frame


def with_preprocessing(
    classifier: keras.Model, frozen: keras.Model | None, frame: Frame, size: tuple[int, int]
) -> keras.Model:
    """From uint8 images of the stored size to probabilities."""
    images = keras.Input((*frame.size, 3), dtype="uint8", name="images")
    values = ops.cast(images, "float32")
    margins = [stored - seen for stored, seen in zip(frame.size, size, strict=True)]
    if any(margins):
        values = layers.Cropping2D(tuple((each // 2, each - each // 2) for each in margins))(values)
    values = classifier(frozen(values) if frozen else values)
    return keras.Model(images, layers.Identity(name="probabilities")(values), name="model")


def description(classes: Classes, frame: Frame | None, precision: str) -> dict[str, Any]:
    return {
        "classes": classes.names,
        "input_size": frame and list(frame.size),
        "resize": frame and _resizing(frame),
        "aliases": {old: new for old, new in classes.aliases.items() if old != new},
        "chosen_classes": bool(classes.aliases),
        "precision": precision,
    }


def _resizing(frame: Frame) -> dict[str, Any]:
    call = "ImageOps.fit(image, " if frame.keep_aspect else "image.resize("
    return {
        "method": "bicubic",
        "antialias": True,
        "crop_to_aspect_ratio": frame.keep_aspect,
        "with_pillow": f"{call}(width, height), Image.Resampling.BICUBIC)",
    }
