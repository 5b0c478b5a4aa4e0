"""Batches that hold both domains, and never a target label."""

import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from keras_cbp.data import parallel
from keras_cbp.data.batching.sampling import Shuffled, Streamed, class_indices
from keras_cbp.data.batching.strong import keras_cv_pipeline
from keras_cbp.data.batching.views import draw_textures, draw_views
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.decoding import Size
from keras_cbp.errors import InputError
from keras_cbp.settings.augmentation import PHOTOS, Augmentation

Batch = dict[str, Any]

_WORTH_A_THREAD = 10**6  # bytes in a batch


class Pair:
    """What `pair` returns. `classes` lists the class names, when the source has them."""

    def __init__(
        self,
        source: Any,
        target: Any,
        batch_size: int,
        seed: int,
        augment: Augmentation | None,
        balanced: bool,
    ) -> None:
        self.batch_size, self.seed = batch_size, seed
        self._given = {"source": source} | ({} if target is None else {"target": target})
        self._balanced = balanced
        self._samplers: dict[str, Shuffled | Streamed] = {}
        self._size: Size | None = None
        self._listings: dict[str, list[domains.Listing]] = {}
        self._classes: Classes | None = None
        for role, data in self._given.items():
            if _is_path(data):
                self._listings[role] = [domains.list_images(path, role) for path in _paths(data)]
        # Without a target the source may be for a generator, which needs no labels.
        listed = self._listings.get("source", [])
        if listed and (self.has_target or any(any(each.labels.values()) for each in listed)):
            self._classes = domains.source_classes(listed)
        files = any(not each.arrays for listed in self._listings.values() for each in listed)
        self.augment = augment or (PHOTOS if files else Augmentation())
        self._strong = keras_cv_pipeline(self.augment.keras_cv) if self.augment.keras_cv else None

    @property
    def classes(self) -> list[str] | None:
        return self._classes.names if self._classes else None

    @property
    def has_target(self) -> bool:
        return "target" in self._given

    def open(self, input_size: Size | None, num_classes: int | None = None) -> None:
        """Decode what was given as paths, for a model that takes images of `input_size`."""
        if not self._samplers or (self._listings and input_size != self._size):
            self._size = input_size
            self._samplers = {role: self._sampler(role) for role in self._given}
        source = self._samplers["source"]
        if num_classes and isinstance(source, Shuffled):
            if source.labels is None:
                raise InputError("The source needs labels: give it as (images, labels).")
            if not 0 <= source.labels.min() <= source.labels.max() < num_classes:
                raise InputError(
                    f"The source's labels run from {source.labels.min()} to "
                    f"{source.labels.max()}, but the model has {num_classes} classes."
                )

    def whole_source(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each source example once, with its label, in chunks."""
        source = self._samplers["source"]
        if not isinstance(source, Shuffled) or source.labels is None:
            raise InputError("This method needs the source as (features, labels) arrays.")
        for indices in np.array_split(np.arange(len(source.rows)), len(source.rows) // 4096 + 1):
            yield source.rows[indices], source.labels[indices]

    def batch(self, step: int, part: slice = slice(None)) -> Batch:
        """The batch of a step, or one host's `part` of it."""
        batch: Batch = {}
        for number, (role, sampler) in enumerate(self._samplers.items()):
            examples, labels, indices = sampler.draw(step, self.batch_size, part)
            if self._strong:
                examples = self._strong(examples)
            batch[role] = examples if examples.dtype == "uint8" else np.asarray(examples, "float32")
            batch[f"{role}_index"] = indices.astype("int32")
            if labels is not None:
                batch["labels"] = labels.astype("int32")
            if self.augment.draws_views:
                random = np.random.default_rng([self.seed, 2 + number, step])
                batch[f"{role}_view"] = draw_views(self.augment, self.batch_size, random)[part]
            if strength := self.augment.texture:
                random = np.random.default_rng([self.seed, 4 + number, step])
                batch[f"{role}_texture"] = draw_textures(strength, self.batch_size, random)[part]
        return batch

    def batches(self, start: int = 0, part: slice = slice(None)) -> Iterator[Batch]:
        first = self.batch(start, part)
        yield first
        indexed = all(isinstance(sampler, Shuffled) for sampler in self._samplers.values())
        threaded = indexed and first["source"].nbytes > _WORTH_A_THREAD
        steps = itertools.count(start + 1)
        yield from (parallel.ahead if threaded else map)(lambda step: self.batch(step, part), steps)

    def _sampler(self, role: str) -> Shuffled | Streamed:
        data, is_source = self._given[role], role == "source"
        if hasattr(data, "as_numpy_iterator") or hasattr(data, "num_batches"):
            return Streamed(data, is_source)
        labels = None
        if role in self._listings:
            if self._size is None:
                raise InputError("To train on files, give the backbone a fixed input size.")
            frame = self.augment.frame(self._size)
            if is_source and self._classes:
                domain = domains.load_source(self._listings[role], self._classes, frame)
                data, labels = domain.images, domain.labels
            else:
                data = domains.load(self._listings[role], None, frame).images
        elif isinstance(data, tuple):
            data, labels = data[0], class_indices(data[1]) if is_source else None
        if isinstance(data, list) or (
            hasattr(data, "__array__") and not isinstance(data, np.ndarray)
        ):
            data = np.asarray(data)
        return Shuffled(data, labels, (self.seed, int(not is_source)), self._balanced)


def pair(
    source: Any,
    target: Any = None,
    batch_size: int = 36,
    seed: int = 0,
    augment: dict[str, Any] | Augmentation | None = None,
    balanced: bool = False,
) -> Pair:
    """Pair a labelled source with an unlabelled target, for a method's `fit`.

    Args:
        source: A folder of class folders, a label file, an `.npz` file or `tfds:` name (or a list
            of them); `(images, labels)` arrays; or a `tf.data` data set or `PyDataset` of such.
        target: The same, without labels. Any that it has are dropped.
        batch_size: Examples per domain and step.
        seed: With the step, it alone decides the order and the augmentation.
        augment: The keys of a recipe's `augment` section. By default, image files get random crops
            and flips, and other inputs nothing.
        balanced: Draw each source class equally often.

    Example:
        >>> data = keras_cbp.pair("lab", "field", batch_size=36)
        >>> data.classes
        ['healthy', 'rust']
    """
    if batch_size < 2:
        raise InputError("batch_size must be at least 2.")
    if isinstance(augment, dict):
        augment = Augmentation.parse(augment, "augment")
    return Pair(source, target, batch_size, seed, augment, balanced)


def _is_path(data: Any) -> bool:
    first = data[0] if isinstance(data, list) and data else data
    return isinstance(first, str | os.PathLike)


def _paths(data: Any) -> list[str]:
    return [os.fspath(path) for path in (data if isinstance(data, list) else [data])]
