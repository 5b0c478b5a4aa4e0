"""Images that come as arrays: `.npz` files, `tfds:` names and the built-in digits."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp.data.reading import digits, spooling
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
        with zipfile.ZipFile(path) as archive:
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            images_key, labels_key = _npz_keys(path, list(members), split)
            images, *labels = (
                spooling.from_npy(archive.open(members[key]))
                for key in (images_key, labels_key)
                if key in members
            )
    except InputError:
        raise
    except ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error:
        raise InputError(f"{path} is not an .npz file of plain arrays.") from None
    scale = _scale(images, f"{images_key} in {path}")
    if scale is not None:
        images = spooling.from_images(_scaled(image, scale) for image in images)
    if not labels:
        return Arrays(images, [None] * len(images))
    has_test_split = split is None and {"x_test", "y_test"} <= set(members)
    return Arrays(images, _names(labels[0], len(images), path), has_test_split)


def _npz_keys(path: Path, held: list[str], split: str | None) -> list[str]:
    for patterns in _NPZ_KEYS[:1] if split else _NPZ_KEYS:
        keys = [pattern.format(split or "train") for pattern in patterns]
        if keys[0] in held:
            return keys
    raise InputError(
        f"{path} holds {', '.join(held) or 'nothing'}. Name its images "
        f"'x_{split or 'train'}' or 'x', and its labels 'y_{split or 'train'}' or 'y'."
    )


def _names(labels: np.ndarray, count: int, path: Path) -> list[str | None]:
    if labels.ndim not in (1, 2) or len(labels) != count:
        raise InputError(f"{path} has {count} images and labels of shape {labels.shape}.")
    if labels.ndim == 2 and labels.shape[1] > 1:
        marks = (labels == 1).sum(1)
        if marks.max(initial=0) > 1:
            raise InputError(f"{path}: image {marks.argmax()} has several classes marked, not one.")
        labels = np.where(labels.any(1), labels.argmax(1), -1)
    if labels.dtype.kind == "f":
        labels = np.nan_to_num(labels, nan=-1)
        if (labels != labels.round()).any():
            raise InputError(f"{path} has labels that are not whole numbers.")
        labels = labels.astype(int)
    return [None if name in ("-1", "") else name for name in labels.ravel().astype(str).tolist()]


def as_uint8(images: np.ndarray, where: str) -> np.ndarray:
    """From pixels that run from 0 to 255, or from 0 to 1."""
    scale = _scale(images, where)
    return images if scale is None else _scaled(images, scale)


def _scale(images: np.ndarray, where: str) -> float | None:
    """What to multiply by, or None for images that are uint8 already."""
    if not (images.ndim == 3 or (images.ndim == 4 and images.shape[-1] in (1, 3, 4))):
        raise InputError(f"{where} has shape {images.shape}, not (images, height, width[, 3]).")
    if images.dtype == "uint8" or not len(images):
        return None
    if images.dtype.kind not in "biuf" or not 0 <= images.min() <= (top := images.max()) <= 255:
        raise InputError(f"{where} must hold pixels from 0 to 255, or from 0 to 1.")
    return 255.0 if top <= 1 else 1.0


def _scaled(pixels: np.ndarray, scale: float) -> np.ndarray:
    return np.round(pixels * scale).astype("uint8")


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
    labels: list[str | None] = []

    def images() -> Iterator[np.ndarray]:
        for image, label in tfds.as_numpy(data):
            labels.append(names[label] if label >= 0 else None)
            yield as_uint8(image[None], f"'tfds:{name}'")[0]

    return Arrays(spooling.from_images(images()), labels, split is None and "test" in info.splits)
