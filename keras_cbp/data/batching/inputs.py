"""One way in for data: whatever `pair` takes, as indexed rows or as one ordered pass."""

import os
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

import numpy as np

from keras_cbp.data.batching import streams
from keras_cbp.data.reading import domains, folders
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.images import Rows
from keras_cbp.errors import InputError, suggest
from keras_cbp.settings.augmentation import Frame

Examples = tuple[np.ndarray, np.ndarray | None]


def one_pass(
    data: Any,
    frame: Frame | None,
    classes: Classes | None = None,
    batch_size: int = 32,
    labelled: bool = False,
) -> Iterator[Examples]:
    """Batches of `(examples, labels)` in the data's own order: sorted in folders, else as listed.

    Files are decoded to `frame`; arrays and streams keep their size. Examples are uint8 or float32.

    With `labelled`, for scoring, only examples that have a class come, with int32 class numbers.
    Without it, for predicting, all come and labels are None. An unreadable file is then refused,
    since every later row would shift.
    """
    if streams.is_stream(data):
        batches = _streamed(data, frame is not None, classes, batch_size, labelled)
    else:
        batches = _indexed(data, frame, classes, batch_size, labelled)
    count = 0
    for examples, labels in batches:
        if labels is not None:
            examples, labels = examples[labels >= 0], labels[labels >= 0]
        if len(examples):
            count += len(examples)
            yield for_a_model(examples), labels
    if not count:
        raise InputError(f"The data holds no {'labelled ' * labelled}examples.")


def _streamed(
    data: Any, are_images: bool, classes: Classes | None, batch_size: int, labelled: bool
) -> Iterator[Examples]:
    for chunk in batched(streams.examples(data, are_images), batch_size, strict=False):
        examples = streams.stacked([values for values, _ in chunk])
        yield examples, class_indices([label for _, label in chunk], classes) if labelled else None


def _indexed(
    data: Any, frame: Frame | None, classes: Classes | None, batch_size: int, labelled: bool
) -> Iterator[Examples]:
    if not is_path(data):
        rows, labels = rows_of(data, classes, labelled)
    elif labelled:
        rows, labels = labelled_files(listed(data, "input", classes), classes, frame)
    else:
        listings = listed(data, "input", classes)
        domain = domains.load(listings, None, require_frame(frame), as_listed=True)
        for path, reason in domain.skipped.items():
            raise InputError(f"{path} cannot be read: {reason}. Remove it, or list the others.")
        rows, labels = domain.images, None
    for start in range(0, len(rows), batch_size):
        indices = np.arange(start, min(start + batch_size, len(rows)))
        yield rows[indices], None if labels is None else labels[indices]


def is_path(data: Any) -> bool:
    parts = data if isinstance(data, list | tuple) else [data]
    return bool(parts) and all(isinstance(part, str | os.PathLike) for part in parts)


def listed(data: Any, role: str, known: Classes | None = None) -> list[domains.Listing]:
    paths = [os.fspath(path) for path in (data if isinstance(data, list | tuple) else [data])]
    listings = [domains.list_images(path, role, known) for path in paths]
    if len(set(paths)) == len(paths) > 1 and all(map(folders.is_image_name, paths)):
        # Single files are decoded together.
        labels = {path: label for each in listings for path, label in each.labels.items()}
        return [domains.Listing(listings[0].spec, labels)]
    return listings


def labelled_files(
    listings: Sequence[domains.Listing], classes: Classes | None, frame: Frame | None
) -> tuple[Rows, np.ndarray]:
    """The listed images that have a class, in their listed order, with its number."""
    names = {name for each in listings for name in each.labels.values() if name}
    classes = classes or _numbered(names, listings[0].spec)
    for each in listings:
        # In a label file a stranger is most likely a typing error.
        strangers = [name for name in each.labels.values() if name and classes.index(name) < 0]
        if strangers and not each.is_folder and not classes.aliases:
            hint = suggest(strangers[0], classes.names)
            raise InputError(f"'{strangers[0]}' in {each.spec} is not a class. {hint}")
    others = {
        path for each in listings for path, name in each.labels.items() if classes.index(name) < 0
    }
    if all(each.labels.keys() <= others for each in listings):
        raise InputError(
            f"No image in '{listings[0].spec}' has a class. {suggest('', classes.names)}"
        )
    domain = domains.load(listings, classes, require_frame(frame), others, as_listed=True)
    return domain.images, domain.labels


def _numbered(names: set[str], spec: str) -> Classes:
    """For a source of arrays, whose classes have numbers only."""
    if not all(name.isdecimal() and len(name) < 6 for name in names):
        raise InputError(
            f"The classes in '{spec}' have names, and the source's only numbers. "
            "Give both as files, or label these by number."
        )
    return Classes(map(str, range(max(map(int, names), default=0) + 1)))


def require_frame(frame: Frame | None) -> Frame:
    if frame is None:
        raise InputError("To read image files, give the backbone a fixed input size.")
    return frame


def rows_of(data: Any, classes: Classes | None, labelled: bool) -> tuple[Rows, np.ndarray | None]:
    """From arrays, or `(arrays, labels)`. Unless `labelled`, labels are not even looked at."""
    rows, *rest = data if isinstance(data, tuple) and data else (data,)
    if isinstance(rows, list) or hasattr(rows, "__array__"):
        try:
            rows = rows if isinstance(rows, np.ndarray) else np.asarray(rows)
        except ValueError:
            raise InputError("The examples differ in shape. Resize them first.") from None
        if len(rows) and (rows.ndim < 2 or rows.dtype.kind not in "biuf"):
            raise InputError(f"Expected images or vectors, not {rows.dtype} of shape {rows.shape}.")
    elif isinstance(rows, dict | tuple | str) or not hasattr(rows, "__len__") or _is_torch(rows):
        raise InputError(
            f"A {type(rows).__name__} is no data that can be read. Give paths, arrays, "
            "(images, labels), a tf.data data set, a PyDataset or a torch DataLoader."
        )
    if not labelled:
        return rows, None
    labels = class_indices(rest[0] if rest else None, classes)
    if len(labels) != len(rows):
        raise InputError(f"There are {len(rows)} examples and {len(labels)} labels.")
    return rows, labels


def _is_torch(data: Any) -> bool:
    return any(kind.__module__.startswith("torch.") for kind in type(data).__mro__)


def class_indices(labels: Any, classes: Classes | None = None) -> np.ndarray:
    """Class numbers from numbers, a column of them, one-hot rows, or the names of `classes`."""
    labels = np.asarray(labels)
    if not labels.ndim or (labels.dtype == object and labels.size and labels.flat[0] is None):
        raise InputError("These examples need labels: give or yield (images, labels).")
    if labels.dtype.kind not in "biuf":
        if classes is None:
            raise InputError("Labels must be class numbers or one-hot rows, not names.")
        names = [name.decode() if isinstance(name, bytes) else str(name) for name in labels.flat]
        for name in sorted({name for name in names if classes.index(name) < 0}):
            raise InputError(f"'{name}' is not a class. {suggest(name, classes.names)}")
        return np.array([classes.index(name) for name in names], "int32")
    if labels.ndim == 2:
        labels = labels[:, 0] if labels.shape[1] == 1 else labels.argmax(1)
    if labels.ndim != 1 or (labels.dtype.kind == "f" and not (labels == labels.round()).all()):
        raise InputError("Labels must be whole class numbers or one-hot rows.")
    return labels.astype("int32")


def for_a_model(examples: np.ndarray) -> np.ndarray:
    return examples if examples.dtype == "uint8" else np.asarray(examples, "float32")
