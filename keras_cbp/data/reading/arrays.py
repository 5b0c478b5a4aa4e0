"""Images that come as arrays: `.npz` files, `tfds:` names and the built-in digits."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp.data.reading import digits
from keras_cbp.errors import InputError, suggest
from keras_cbp.settings.places import is_named, split_off

_BUILT_IN = {"digits:fonts": digits.drawn, "digits:handwritten": digits.handwritten}
_NPZ_KEYS = (("x_{}", "y_{}"), ("x", "y"), ("images", "labels"))


@dataclass(frozen=True)
class Arrays:
    images: Any
    labels: list[str | None]
    has_test_split: bool = False


def is_arrays(spec: str) -> bool:
    return is_named(spec) or split_off(spec)[0].lower().endswith(".npz")


def read_arrays(spec: str) -> Arrays:
    name, split = split_off(spec)
    if name.startswith("tfds:"):
        return _tfds(name.removeprefix("tfds:"), split)
    if name.startswith("digits:"):
        if name not in _BUILT_IN:
            raise InputError(f"'{name}' is not built in. {suggest(name, _BUILT_IN)}")
        images, labels = _BUILT_IN[name]()
        return Arrays(images, [str(label) for label in labels])
    return _npz(Path(name), split)


def _npz(path: Path, split: str | None) -> Arrays:
    try:
        with np.load(path, allow_pickle=False) as file:
            content = {key: file[key] for key in file.files}
    except (ValueError, EOFError, TypeError, zipfile.BadZipFile):
        raise InputError(f"{path} is not an .npz file of plain arrays.") from None
    for keys in _NPZ_KEYS[:1] if split else _NPZ_KEYS:
        images_key, labels_key = (key.format(split or "train") for key in keys)
        if images_key in content:
            break
    else:
        raise InputError(
            f"{path} holds {', '.join(content) or 'nothing'}. Name its images "
            f"'x_{split or 'train'}' or 'x', and its labels 'y_{split or 'train'}' or 'y'."
        )
    images = _as_uint8(content[images_key], f"{images_key} in {path}")
    if labels_key not in content:
        return Arrays(images, [None] * len(images))
    labels = content[labels_key]
    if len(labels) != len(images) or labels.ndim not in (1, 2):
        raise InputError(f"{path} has {len(images)} images and labels of shape {labels.shape}.")
    if labels.ndim == 2:
        labels = labels[:, 0] if labels.shape[1] == 1 else labels.argmax(1)
    if labels.dtype.kind == "f":
        labels = np.nan_to_num(labels, nan=-1).astype(int)
    names = [None if label == "-1" else label for label in labels.astype(str).tolist()]
    return Arrays(images, names, split is None and {"x_test", "y_test"} <= set(content))


def _as_uint8(images: np.ndarray, where: str) -> np.ndarray:
    if not (images.ndim == 3 or (images.ndim == 4 and images.shape[-1] in (1, 3, 4))):
        raise InputError(f"{where} has shape {images.shape}, not (images, height, width[, 3]).")
    if images.dtype == "uint8" or not len(images):
        return images
    if not 0 <= images.min() <= images.max() <= 255:
        raise InputError(f"{where} must hold pixels from 0 to 255, or from 0 to 1.")
    return np.round(images * (255.0 if images.max() <= 1 else 1.0)).astype("uint8")


def _tfds(name: str, split: str | None) -> Arrays:
    try:
        import tensorflow_datasets as tfds

        data, info = tfds.load(name, split=split or "train", as_supervised=True, with_info=True)
    except Exception as error:  # Downloads and builders fail in too many ways to list.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"tensorflow-datasets could not provide '{name}': {reason}\nIt needs TensorFlow, and "
            "a network the first time; it keeps data in ~/tensorflow_datasets or TFDS_DATA_DIR."
        ) from error
    examples, classes = (info.features[key] for key in info.supervised_keys)
    if not (
        isinstance(examples, tfds.features.Image) and isinstance(classes, tfds.features.ClassLabel)
    ):
        raise InputError(f"'tfds:{name}' is not a set of images with one class each.")
    names = classes.names
    images, labels = zip(*tfds.as_numpy(data), strict=True)
    named = [names[label] if label >= 0 else None for label in labels]
    return Arrays(images, named, split is None and "test" in info.splits)
