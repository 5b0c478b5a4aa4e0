"""`predict` and `evaluate`: a finished run on new images."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_cbp import progress
from keras_cbp.backbones import rewriting
from keras_cbp.backbones.batches import Runner
from keras_cbp.data import parallel
from keras_cbp.data.reading import attributes, domains, folders
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.decoding import UnreadableImage, decode, resize
from keras_cbp.deploy import stored
from keras_cbp.engine import devices
from keras_cbp.errors import InputError, suggest
from keras_cbp.runs import outcomes
from keras_cbp.settings import places
from keras_cbp.settings.augmentation import Frame

# A name, with its pixels or features if it is not a file.
Item = tuple[str, np.ndarray | None]


class Deployed:
    """A run's classifier, made fast for this machine, with its baseline if that is asked for."""

    def __init__(
        self, run: Path, precision: str | None = None, with_baseline: bool = False
    ) -> None:
        self.description = stored.describe(run, generator=False)
        self.classes = Classes(self.description["classes"], self.description["aliases"])
        size, resizing = self.description["input_size"], self.description["resize"]
        self.frame = size and Frame(tuple(size), resizing["crop_to_aspect_ratio"])
        self.skipped: dict[str, str] = {}
        self._files = [run / "model.keras"]
        if with_baseline and (run / "baseline.keras").exists():
            self._files.append(run / "baseline.keras")
        self._precision = precision or self.description["precision"]

    def _runner(self) -> Runner:
        devices.announce()
        model, *others = map(stored.load, self._files)
        second = [baseline.get_layer("classifier") for baseline in others]
        outputs = []

        def call(layer: Any, *args: Any, **kwargs: Any) -> Any:
            # The two differ only in this layer, so a frozen backbone runs once for both.
            if layer.name == "classifier":
                for classifier in second:
                    classifier.name = "baseline"
                    outputs.append(classifier(*args))
            return layer(*args, **kwargs)

        first = keras.models.clone_model(
            model, clone_function=lambda layer: layer, call_function=call
        )
        joint = keras.Model(first.input, [first.output, *outputs])
        fast = rewriting.with_fast_backbone(joint, rewriting.policy_for(self._precision))
        return Runner(fast, model.input.shape[1:])

    def stream(
        self, items: Iterable[Item], total: int | None
    ) -> Iterator[tuple[str, list[np.ndarray]]]:
        """Each readable item's name, with each model's probabilities."""
        runner = self._runner()
        with progress.bar("Predicting", total) as advance:
            for count, names, examples in parallel.ahead(
                self._load, parallel.chunks(items, runner.batch_size)
            ):
                if names:
                    outputs = keras.tree.flatten(runner(np.stack(examples)))
                    yield from (
                        (name, [each[row] for each in outputs]) for row, name in enumerate(names)
                    )
                advance(count)

    def _load(self, items: list[Item]) -> tuple[int, list[str], list[np.ndarray]]:
        names, examples = [], []
        for name, values in items:
            try:
                if values is None:
                    values = decode(name, self.frame)
                examples.append(resize(values, self.frame) if self.frame else values)
                names.append(name)
            except UnreadableImage as reason:
                self.skipped[name] = str(reason)
        return len(items), names, examples

    def listed(self, spec: str, role: str) -> tuple[list[Item], dict[str, str | None]]:
        """The items at `spec`, and their labels."""
        if not self.frame:
            test = attributes.read_xlsa17(Path(spec)).test
            labels = [self.classes.names[index] for index in test.labels]
            vectors = test.images[np.arange(len(test))]
            return list(zip(test.names, vectors, strict=True)), dict(
                zip(test.names, labels, strict=True)
            )
        listing = domains.list_images(spec, role, self.classes)
        contents = listing.arrays.images if listing.arrays else itertools.repeat(None)
        return list(zip(listing.labels, contents, strict=False)), listing.labels


def predict(run: Path, images: str, out: Path, precision: str | None = None) -> int:
    """Write the predictions, holding only a few batches in memory. Returns their count."""
    model = Deployed(run, precision)
    items: Iterable[Item]
    if model.frame and (folder := Path(places.absolute(images))).is_dir():
        total = sum(1 for _ in folders.find_images(folder))
        items = ((path, None) for path in folders.find_images(folder))
    else:
        items = model.listed(images, "input")[0]
        total = len(items)
    if not total:
        raise InputError(f"'{images}' holds no images.")

    def rows() -> Iterator[tuple[str, str, float]]:
        for name, (shares,) in model.stream(items, total):
            yield name, model.classes.names[shares.argmax()], shares.max()
        _account_for_skipped(model, total, images)

    out.parent.mkdir(parents=True, exist_ok=True)
    outcomes.write_predictions(out, rows())
    return total - len(model.skipped)


def _account_for_skipped(model: Deployed, total: int, place: str) -> None:
    domains.announce_skipped(model.skipped, most=None)
    if len(model.skipped) == total:
        raise InputError(f"'{place}' holds no readable image.")


@dataclass
class Evaluation:
    classes: list[str]
    labels: np.ndarray
    guesses: list[np.ndarray]  # The model's, then the baseline's if there is one.
    unseen: list[str] = field(default_factory=list)


def evaluate(run: Path, labelled: str, precision: str | None = None) -> Evaluation:
    model = Deployed(run, precision, with_baseline=True)
    items, labels = model.listed(labelled, "labelled set")
    names = model.classes.names
    index = {label: model.classes.index(label) for label in set(labels.values())}
    strangers = sorted(label for label in index if label and index[label] < 0)
    known = [item for item in items if index[labels[item[0]]] >= 0]
    # In a label file a stranger is most likely a typing error, which would bend the score.
    is_tolerable = known and (
        Path(labelled).is_dir() or model.description["chosen_classes"] and not _is_audit(labelled)
    )
    if strangers and not is_tolerable:
        raise InputError(
            f"'{strangers[0]}' in {labelled} is not a class of this model. "
            f"{suggest(strangers[0], names)}"
        )
    if not known:
        raise InputError(
            f"{labelled} has no labels. Fill in its label column, or put the images in one folder "
            f"per class. {suggest('', names)}"
        )
    if len(known) < len(items):
        reason = (
            f"of other classes ({', '.join(strangers[:5])})" if strangers else "without a label"
        )
        progress.say(f"Left out {len(items) - len(known)} images {reason}.")
    rows = [
        (index[labels[name]], *(shares.argmax() for shares in outputs))
        for name, outputs in model.stream(known, len(known))
    ]
    _account_for_skipped(model, len(known), labelled)
    truth, *guesses = np.array(rows).T
    return Evaluation(names, truth, guesses, model.description.get("unseen", []))


def _is_audit(spec: str) -> bool:
    return "audit" in Path(spec).name
