"""The examples of a `tf.data` data set, a `PyDataset` or a torch `DataLoader`, one by one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from keras_cbp.data.batching import pixels
from keras_cbp.errors import InputError

Example = tuple[np.ndarray, np.ndarray | None]  # with its label, as the stream gives it


def is_stream(data: Any) -> bool:
    return hasattr(data, "as_numpy_iterator") or hasattr(data, "num_batches") or _is_loader(data)


def examples(data: Any, are_images: bool) -> Iterator[Example]:
    """One pass, whether or not the stream is batched."""
    for values, labels in _from_loader(data) if _is_loader(data) else map(_split, _items(data)):
        if _is_single(values, labels, are_images):
            yield values, labels
        elif labels is None:
            yield from ((each, None) for each in values)
        elif labels.shape[:1] != values.shape[:1]:
            raise InputError(f"A batch has {len(values)} examples and labels of {labels.shape}.")
        else:
            yield from zip(values, labels, strict=True)


def stacked(values: list[np.ndarray]) -> np.ndarray:
    if len(shapes := sorted({each.shape for each in values})) > 1:
        raise InputError(f"Examples of shapes {shapes[0]} and {shapes[1]} meet. Resize them first.")
    return np.stack(values)


def _is_loader(data: Any) -> bool:
    # Known by its attributes, since importing torch takes seconds.
    return hasattr(data, "dataset") and hasattr(data, "batch_sampler")


def _items(data: Any) -> Iterator[Any]:
    if hasattr(data, "as_numpy_iterator"):
        yield from data.as_numpy_iterator()
        return
    index, total = 0, data.num_batches
    while total is None or index < total:
        yield data[index]
        index += 1
    data.on_epoch_end()


def _split(item: Any) -> Example:
    values, *rest = item if isinstance(item, tuple | list) else (item,)
    if isinstance(values, dict):
        raise InputError(
            f"The data yields a dict of {', '.join(map(str, values))}. "
            "Make it yield images, or (images, labels)."
        )
    return np.asarray(values), np.asarray(rest[0]) if rest and rest[0] is not None else None


def _from_loader(loader: Any) -> Iterator[Example]:
    """Images as torchvision gives them become channels-last pixels from 0 to 255."""
    scale = None
    for values, labels in map(_split, loader):
        if loader.batch_sampler is None and values.ndim < 4 and values.ndim != 2:
            values, labels = values[None], None if labels is None else labels[None]
        if values.ndim == 4 and values.shape[1] in (1, 3) and values.shape[-1] not in (1, 3):
            values = values.transpose(0, 2, 3, 1)
        scale = scale or pixels.scale_of(values)
        if scale == pixels.CENTRED:
            raise InputError(
                "The DataLoader's images hold negative values. Remove Normalize from its "
                "transforms: a backbone takes plain pixels, and normalises them itself."
            )
        yield values * np.float32(255) if scale == pixels.UNIT else values, labels


def _is_single(values: np.ndarray, labels: np.ndarray | None, are_images: bool) -> bool:
    if labels is not None and labels.ndim == 0:
        return True
    if values.ndim == 2:  # A grey image, or a batch of vectors.
        return are_images or values.dtype == "uint8"
    if values.ndim == 3:  # An image with channels, or a batch of grey ones.
        return values.shape[-1] in pixels.CHANNELS
    return values.ndim == 1
