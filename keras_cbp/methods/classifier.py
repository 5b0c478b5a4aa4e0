"""Games that end in a classifier."""

from collections.abc import Iterator, Mapping
from functools import partial
from numbers import Integral, Real
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_cbp import losses
from keras_cbp.backends import Tensor
from keras_cbp.data.batching.inputs import one_pass
from keras_cbp.data.batching.pairing import Pair
from keras_cbp.data.reading.classes import Classes
from keras_cbp.engine.feeding import OrderedBatches
from keras_cbp.engine.game import Game
from keras_cbp.engine.step import Tensors
from keras_cbp.errors import InputError, suggest
from keras_cbp.settings.augmentation import PHOTOS, Frame

_BATCH_SIZE = 32


class ClassifierGame(Game):
    """`predict` gives probabilities. It, `evaluate` and `validation_data` take what `pair` takes.

    `fit` notes what the source was like, and that is saved with the model: its `classes` by name,
    if it has names, with the `aliases` that `pair` renamed; the `frame` to which image files are
    resized; and whether it `takes_bytes`.
    """

    num_classes: int
    image_size: tuple[int, int] | None = None
    classes: list[str] | None = None
    aliases: dict[str, str] | None = None
    frame: Frame | None = None
    takes_bytes = True
    # A compiled `inspect`, which a run keeps with the model so that it is compiled once.
    inspector: Any = None

    def __setattr__(self, name: str, value: Any) -> None:
        # Keras would wrap these in tracked containers, which are no longer plain values.
        if name in ("classes", "aliases", "frame"):
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)

    def compile(
        self,
        optimizer: Any = None,
        loss: Any = "sparse_categorical_crossentropy",
        metrics: Any = ("accuracy",),
        **kwargs: Any,
    ) -> None:
        """`loss` and `metrics` serve `evaluate` alone; the phases define training."""
        super().compile(optimizer, loss=loss, metrics=list(metrics or ()) or None, **kwargs)
        # Keras would build these from the first training batch, which has no place for them.
        labels, guesses = ops.zeros((1,), "int32"), ops.ones((1, self.num_classes))
        self.compute_loss(y=labels, y_pred=guesses)
        self.compute_metrics(None, labels, guesses)
        self.reset_metrics()

    def open(self, pair: Pair) -> None:
        if self.classes and pair.classes and not _agree(self.classes, pair.classes):
            raise InputError(
                f"The model has learned the classes {', '.join(self.classes[:20])}, and this data "
                f"has {', '.join(pair.classes[:20])}. To give its outputs new meanings, first set "
                "model.classes = None."
            )
        pair.open(self.image_size, self.num_classes)
        self.classes, self.frame = self.classes or pair.classes, pair.frame
        self.aliases = pair.aliases or self.aliases
        self.takes_bytes = pair.takes_bytes

    def class_weights(self, given: Mapping[Any, float]) -> np.ndarray:
        weights, names = np.ones(self.num_classes, "float32"), self.classes or []
        for key, weight in given.items():
            index = int(key) if isinstance(key, Integral) else Classes(names).index(str(key))
            if not 0 <= index < self.num_classes:
                hint = suggest(str(key), names or map(str, range(self.num_classes)))
                raise InputError(f"class_weight names {key!r}, which is no class. {hint}")
            if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
                raise InputError(f"class_weight gives {key!r} {weight!r}, not a number from 0.")
            weights[index] = weight
        return weights

    def classification_loss(self, logits: Tensor, batch: Tensors, of: str = "") -> Tensor:
        """The mean cross-entropy under `class_weight`: of the source, or `of="labelled_"`."""
        errors = losses.cross_entropy(logits, batch[f"{of}labels"])
        return ops.mean(errors * batch[f"{of}weights"] if f"{of}weights" in batch else errors)

    def with_validation(self, arguments: dict[str, Any]) -> dict[str, Any]:
        data = arguments.get("validation_data")
        if data is None or _is_left_to_keras(data):
            return arguments
        sizes = arguments.get("validation_batch_size"), arguments.get("validation_steps")
        return arguments | {"validation_data": self._batches(data, True, *sizes)}

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        sample_weight: Any = None,
        steps: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """The loss and the metrics on labelled data, in any form that `pair` takes as a source."""
        data = x if y is None else (x, y)
        if sample_weight is None and not _is_left_to_keras(data):
            x, y = self._batches(data, True, batch_size, steps), None
        return super().evaluate(x, y, batch_size, verbose, sample_weight, steps, *args, **kwargs)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: Any = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> np.ndarray:
        """A row of probabilities for each example: sorted by path in a folder, else as given."""
        if not _is_left_to_keras(x):
            x = self._batches(x, False, batch_size, steps)
        return super().predict(x, batch_size, verbose, steps, callbacks)

    def _batches(
        self, data: Any, labelled: bool, size: int | None, limit: int | None
    ) -> OrderedBatches:
        if isinstance(data, Pair):
            raise InputError(
                "A pair is for training. Give one domain, in the form that pair takes."
            )
        frame = self.frame or (PHOTOS.frame(self.image_size) if self.image_size else None)
        classes = Classes(self.classes, self.aliases) if self.classes else None
        batches = partial(one_pass, data, frame, classes, size or _BATCH_SIZE, labelled)
        return OrderedBatches(batches, limit)

    def inspect(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Probabilities, embeddings and the backbone's pooled features, from one pass."""
        return self(inputs, training=False), inputs, inputs

    def classifier(self) -> keras.Model:
        """A float32 copy of stock layers, which loads without this package."""
        raise NotImplementedError

    def become(self, other: Game) -> None:
        super().become(other)
        self._recall(other.classes, other.frame, other.takes_bytes, other.aliases)

    def get_config(self) -> dict[str, Any]:
        source = {
            "classes": self.classes,
            "aliases": self.aliases,
            "frame": self.frame and list(self.frame),
            "takes_bytes": self.takes_bytes,
        }
        return super().get_config() | {"trained_on": source}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> ClassifierGame:
        config = dict(config)
        source = keras.saving.deserialize_keras_object(config.pop("trained_on", None))
        model = cls._construct(config)
        if source:
            model._recall(**source)
        return model

    @classmethod
    def _construct(cls, config: dict[str, Any]) -> ClassifierGame:
        return cls(**config)

    def _recall(
        self, classes: list[str] | None, frame: Any, takes_bytes: bool, aliases: Any
    ) -> None:
        self.classes, self.aliases, self.takes_bytes = classes, aliases, takes_bytes
        self.frame = frame and Frame(tuple(frame[0]), *frame[1:])


def _agree(known: list[str], found: list[str]) -> bool:
    """Whether `found` gives each class the number that it has in `known`."""
    return list(map(Classes(known).index, found)) == list(range(len(found)))


def _is_left_to_keras(data: Any) -> bool:
    """Batches made here, sample weights, a generator that runs once, and tensors on a device."""
    parts = data if isinstance(data, tuple) else (data,)
    weighted = len(parts) == 3 and isinstance(parts[2], np.ndarray)
    return isinstance(data, OrderedBatches | Iterator) or weighted or ops.is_tensor(parts[0])
