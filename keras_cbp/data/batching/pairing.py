"""Batches that hold both domains, and no target label but those given to train on."""

import itertools
import math
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from keras_cbp.data import parallel
from keras_cbp.data.batching import inputs, pixels, streams
from keras_cbp.data.batching.sampling import Shuffled, Streamed
from keras_cbp.data.batching.strong import keras_cv_pipeline
from keras_cbp.data.batching.views import draw_textures, draw_views
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.decoding import Size
from keras_cbp.data.reading.images import Rows, Selection
from keras_cbp.errors import InputError
from keras_cbp.settings.augmentation import PHOTOS, Augmentation, Frame

Batch = dict[str, Any]

LARGEST_BATCH = 65_536
_WORTH_A_THREAD = 10**6  # bytes in a batch
# Each role's own random streams: for its order, its views and its textures.
_STREAMS = {"source": (0, 2, 4), "target": (1, 3, 5), "labelled": (6, 7, 8)}
_LABELS = {"source": "labels", "labelled": "labelled_labels"}
_WORDS = {"source": "source", "target": "target", "labelled": "labelled set"}


class Pair:
    """What `pair` returns. `classes` lists the class names, when the source has them."""

    def __init__(
        self,
        source: Any,
        target: Any,
        batch_size: int,
        seed: int,
        augment: dict[str, Any] | Augmentation | None,
        balanced: bool,
        labels: Any = None,
        choice: dict[str, str] | None = None,
    ) -> None:
        self.batch_size, self.seed = batch_size, seed
        self.devices = 1  # How many share each batch.
        self.frame: Frame | None = None  # What files are decoded to, once opened.
        self.takes_bytes = False  # Whether examples are pixels from 0 to 255, once opened.
        others = {"target": target, "labelled": labels}
        self._given = {"source": source} | {k: v for k, v in others.items() if v is not None}
        self._balanced = balanced
        self._samplers: dict[str, Shuffled | Streamed] = {}
        self._listings: dict[str, list[domains.Listing]] = {}
        self._classes = Classes.chosen(choice) if choice else None
        self._source_classes: Classes | None = None  # Without those that only labels have.
        self._list()
        listed = (*self._listings.get("source", ()), *self._listings.get("target", ()))
        usual = PHOTOS if any(not each.arrays for each in listed) else Augmentation()
        if not isinstance(augment, Augmentation):
            changes = {} if augment is None else augment
            keys = usual.model_dump() | changes if isinstance(changes, dict) else changes
            augment = Augmentation.parse(keys, "augment")
        self.augment = augment
        self._strong = keras_cv_pipeline(augment.keras_cv) if augment.keras_cv else None

    def _list(self) -> None:
        for role, data in self._given.items():
            if not inputs.is_path(data):
                continue
            listed = self._listings[role] = inputs.listed(data, _WORDS[role], self._classes)
            names = [name for each in listed for name in each.labels.values() if name]
            # Without a target the source may be for a generator, which needs no labels.
            if role == "source" and (self.has_target or names):
                self._classes = self._source_classes = domains.source_classes(listed, self._classes)
            elif role == "labelled" and self._classes:
                self._classes = self._classes.extended(names)

    @property
    def classes(self) -> list[str] | None:
        return self._classes.names if self._classes else None

    @property
    def aliases(self) -> dict[str, str]:
        """From each name in the data that `classes` chose, to the name to use."""
        return self._classes.aliases if self._classes else {}

    @property
    def has_target(self) -> bool:
        return "target" in self._given

    @property
    def has_labels(self) -> bool:
        """Whether batches hold labelled target images."""
        return "labelled" in self._given

    def open(self, input_size: Size | None, num_classes: int | None = None) -> None:
        """Decode what was given as paths, for a model that takes images of `input_size`."""
        frame = None if input_size is None else self.augment.frame(input_size)
        changed, self.frame = frame != self.frame, frame
        if not self._samplers or (self._listings and changed):
            samplers = {role: self._sampler(role) for role in self._given}
            scale = pixels.common_scale({_WORDS[k]: each.sample() for k, each in samplers.items()})
            self._samplers, self.takes_bytes = samplers, scale == pixels.BYTES
        for role, sampler in self._samplers.items():
            if num_classes and role in _LABELS and isinstance(sampler, Shuffled):
                if (labels := sampler.labels) is None:
                    raise InputError("The source needs labels: give it as (images, labels).")
                if not 0 <= labels.min() <= labels.max() < num_classes:
                    raise InputError(
                        f"The {_WORDS[role]}'s labels run from {labels.min()} to "
                        f"{labels.max()}, but the model has {num_classes} classes."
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
        for role, sampler in self._samplers.items():
            count, rows = (
                self._labelled_part(part) if role == "labelled" else (self.batch_size, part)
            )
            examples, labels, indices = sampler.draw(step, count, rows)
            batch[role] = inputs.for_a_model(self._strong(examples) if self._strong else examples)
            if role != "labelled":
                batch[f"{role}_index"] = indices.astype("int32")
            if labels is not None:
                batch[_LABELS[role]] = labels.astype("int32")
            _, for_views, for_textures = _STREAMS[role]
            if self.augment.draws_views:
                random = np.random.default_rng([self.seed, for_views, step])
                batch[f"{role}_view"] = draw_views(self.augment, count, random)[rows]
            if strength := self.augment.texture:
                random = np.random.default_rng([self.seed, for_textures, step])
                batch[f"{role}_texture"] = draw_textures(strength, count, random)[rows]
        return batch

    def _labelled_part(self, part: slice) -> tuple[int, slice]:
        """How many labelled images a batch holds, and which of them go with a host's `part`."""
        start, stop, _ = part.indices(self.batch_size)
        hosts = self.batch_size // (stop - start)
        multiple = math.lcm(hosts, self.devices)
        count = math.ceil(max(self.batch_size // 3, 2) / multiple) * multiple
        host, share = start // (stop - start), count // hosts
        return count, slice(host * share, (host + 1) * share)

    def batches(self, start: int = 0, part: slice = slice(None)) -> Iterator[Batch]:
        first = self.batch(start, part)
        yield first
        indexed = all(isinstance(sampler, Shuffled) for sampler in self._samplers.values())
        threaded = indexed and first["source"].nbytes > _WORTH_A_THREAD
        steps = itertools.count(start + 1)
        yield from (parallel.ahead if threaded else map)(lambda step: self.batch(step, part), steps)

    def _sampler(self, role: str) -> Shuffled | Streamed:
        data = self._given[role]
        if streams.is_stream(data):
            return Streamed(data, role in _LABELS, self.frame is not None, self._classes)
        if role in self._listings:
            rows, labels = self._decoded(role)
        else:
            labelled = role == "labelled" or (role == "source" and isinstance(data, tuple))
            rows, labels = inputs.rows_of(data, self._classes, labelled)
            if role == "labelled" and labels is not None:
                known = np.flatnonzero(labels >= 0)
                rows, labels = Selection([rows], known), labels[known]
        return Shuffled(rows, labels, (self.seed, _STREAMS[role][0]), self._balanced)

    def _decoded(self, role: str) -> tuple[Rows, np.ndarray | None]:
        listings, frame = self._listings[role], inputs.require_frame(self.frame)
        if role == "labelled":
            return inputs.labelled_files(listings, self._classes, frame)
        if role == "source" and self._source_classes:
            domain = domains.load_source(listings, self._source_classes, frame)
            return domain.images, domain.labels
        if self._classes and self._classes.aliases:
            return domains.load_target(listings, self._classes, frame).images, None
        return domains.load(listings, None, frame).images, None


def pair(
    source: Any,
    target: Any = None,
    batch_size: int = 36,
    seed: int = 0,
    augment: dict[str, Any] | Augmentation | None = None,
    balanced: bool = False,
    labels: Any = None,
    classes: Sequence[str] | dict[str, str] | None = None,
) -> Pair:
    """Pair a labelled source with an unlabelled target, for a method's `fit`.

    Args:
        source: A folder of class folders, a label file, an `.npz` file or `tfds:` name (or a list
            of them); `(images, labels)` arrays; or a `tf.data` data set, `PyDataset` or torch
            `DataLoader` of such.
        target: The same, without labels. Any that it has are dropped.
        batch_size: Examples per domain and step.
        seed: With the step, it alone decides the order and the augmentation.
        augment: Keys of a recipe's `augment` section, which change the default: random crops and
            flips for image files, and nothing for other inputs.
        balanced: Draw each source class equally often.
        labels: A few labelled target images to train on, in any form that a source takes. They add
            a third of `batch_size` to each batch. Classes that the source lacks come last.
        classes: The classes to use, or a map that renames them, as in a recipe. For a source of
            arrays, the name of each class number.

    Example:
        >>> data = keras_cbp.pair("lab", "field", batch_size=36)
        >>> data.classes
        ['healthy', 'rust']
    """
    if not isinstance(batch_size, Integral) or not 2 <= batch_size <= LARGEST_BATCH:
        raise InputError(
            f"batch_size must be at least 2 and at most {LARGEST_BATCH}, not {batch_size!r}."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0, not {seed!r}.")
    renamed = classes.items() if isinstance(classes, dict) else ((n, n) for n in classes or ())
    choice = {str(old): str(new) for old, new in renamed}
    return Pair(source, target, batch_size, seed, augment, balanced, labels, choice)
