"""Running a stored classifier over any number of images."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keras_cbp import progress
from keras_cbp.data import cache, parallel
from keras_cbp.data.batching import inputs
from keras_cbp.data.reading import arrays, attributes, domains
from keras_cbp.data.reading.decoding import UnreadableImage, decode, resize
from keras_cbp.data.reading.images import DecodedFiles
from keras_cbp.deploy.runtimes import Runtime
from keras_cbp.deploy.stored import Stored
from keras_cbp.errors import InputError
from keras_cbp.settings import places
from keras_cbp.settings.augmentation import Frame

PRECISIONS = ("auto", "float32", "bfloat16")


class Item(NamedTuple):
    name: str
    values: np.ndarray | None = None  # Its pixels or features, if it is not a file.
    label: str | None = None


def items_in(data: Any, model: Stored, role: str) -> Iterable[Item]:
    """From whatever `pair` takes. What is on disk comes as a list, which has a length."""
    if not inputs.is_path(data):
        return _in_memory(data, model, labelled=role != "input")
    if model.frame:
        return [
            Item(name, values, label)
            for listing in inputs.listed(data, role, model.classes)
            for (name, label), values in zip(
                listing.labels.items(),
                listing.arrays.images if listing.arrays else itertools.repeat(None),
                strict=False,
            )
        ]
    if model.description["task"] != "zero_shot":
        raise InputError("This model was not trained on 0-255 RGB images, so give it arrays.")
    test, names = attributes.read_xlsa17(Path(places.absolute(str(data)))).test, model.classes.names
    labels = (names[label] for label in test.labels)
    return list(map(Item, test.names, test.images[np.arange(len(test))], labels, strict=True))


def _in_memory(data: Any, model: Stored, labelled: bool) -> Iterator[Item]:
    classes, numbers = model.classes, map(str, itertools.count())
    for examples, labels in inputs.one_pass(data, model.frame, classes, labelled=labelled):
        if labels is not None and labels.max() >= len(classes):
            raise InputError(f"There is a label {labels.max()}, but only {len(classes)} classes.")
        examples = arrays.as_uint8(examples, "The array") if model.frame else examples
        for row, values in enumerate(examples):
            yield Item(
                next(numbers), values, None if labels is None else classes.names[labels[row]]
            )


class Classifier:
    """Images whose digests are in `left_out` are counted, and not classified."""

    def __init__(
        self,
        model: Stored,
        precision: str | None = None,
        with_baseline: bool = False,
        left_out: Collection[str] = (),
    ) -> None:
        if precision not in (None, *PRECISIONS):
            raise InputError(f"precision must be one of {', '.join(PRECISIONS)}.")
        self._model, self._frame, self._left_out = model, model.frame, left_out
        self._precision, self._with_baseline = precision, with_baseline
        self._decoded: DecodedFiles | None = None
        self.skipped: dict[str, str] = {}
        self.left_out: list[str] = []

    def stream(self, items: Iterable[Item]) -> Iterator[tuple[list[Item], list[np.ndarray]]]:
        """Batches of the readable items, with the model's probabilities and the baseline's."""
        with progress.bar("Predicting", len(items) if isinstance(items, list) else None) as advance:
            if self._frame and isinstance(items, list):
                files = [item.name for item in items if item.values is None]
                self._decoded = DecodedFiles(files, self._frame, only_read=True)
            chunks = batched(items, self.runner.batch_size, strict=False)
            for count, (readable, examples) in parallel.ahead(
                lambda chunk: (len(chunk), self.read(chunk)), chunks
            ):
                if readable:
                    yield readable, self.runner(np.stack(examples))
                advance(count)
        domains.announce_skipped(dict(sorted(self.skipped.items())), most=None)

    @cached_property
    def runner(self) -> Any:
        if self._model.exported:
            return Runtime(self._model.exported, self._model.description["format"])
        from keras_cbp.deploy import two_stages

        if self._precision is None and two_stages.suits(self._model):
            return two_stages.Runner(self._model, self._with_baseline)
        from keras_cbp.deploy import fast

        precision = self._precision or self._model.description["precision"]
        return fast.runner(self._model, precision, self._with_baseline)

    def read(self, items: Sequence[Item]) -> tuple[list[Item], list[np.ndarray]]:
        """Those that can be classified, with the model's input for each."""
        readable, examples = [], []
        for item in items:
            values = item.values
            if self._frame:
                try:
                    values = self._pixels(item.name, self._frame) if values is None else values
                except UnreadableImage as reason:
                    self.skipped[item.name] = str(reason)
                    continue
                values = resize(values, self._frame)
            assert values is not None
            if self._left_out and cache.pixel_digest(values) in self._left_out:
                self.left_out.append(item.name)
            else:
                readable.append(item)
                examples.append(values)
        return readable, examples

    def _pixels(self, path: str, frame: Frame) -> np.ndarray:
        """As `fit` has decoded them, if it has."""
        if self._decoded:
            return self._decoded.pixels(path, if_unchanged=True)
        return decode(path, frame)
