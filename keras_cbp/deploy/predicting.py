"""`predict`."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from keras_cbp import progress
from keras_cbp.deploy.classifying import Classifier, items_in
from keras_cbp.deploy.predictions import Guesses, Predictions, require_replaceable
from keras_cbp.deploy.stored import Location, open_model
from keras_cbp.errors import InputError


def predict(
    model: Any,
    images: Any,
    out: Location | None = None,
    *,
    all_classes: bool = False,
    overwrite: bool = False,
    precision: Literal["auto", "float32", "bfloat16"] | None = None,
    verbose: bool = True,
) -> Predictions:
    """Do what `keras-cbp predict` does. Only a few batches of images are in memory at a time.

    Args:
        model: A run folder, a fitted method such as `CBPUDA`, or the `.keras` file of one.
        images: A folder, an image, a list of them, or anything else that `pair` takes.
        out: A CSV file to write.
        all_classes: Also give every class's probability.
        overwrite: Replace `out` even if it holds something else than predictions.
        precision: Of the backbone. By default as in training.
        verbose: Show progress.

    Example:
        >>> folder = keras_cbp.run("quickstart", settings={"train.steps": 2}, verbose=False)
        >>> found = keras_cbp.predict(folder, "field", verbose=False)
        >>> len(found.labels) == len(found.confidence) == len(found.flags) == len(found.paths)
        True
    """
    stored, file = open_model(model, generator=False), out and Path(out).expanduser()
    if file:
        require_replaceable(file, overwrite)
    paths, guesses, shares = [], [], []
    with progress.shown(verbose):
        items = items_in(images, stored, "input")
        for batch, (probabilities,) in Classifier(stored, precision).stream(items):
            paths += [item.name for item in batch]
            guesses.append(Guesses.of(probabilities))
            shares += [probabilities] if all_classes else []
    if not paths:
        raise InputError(f"'{images}' holds no readable image.")
    flags = stored.description.get("flags")
    found = Predictions.of(paths, Guesses.joined(guesses), stored.classes.names, flags)
    found.probabilities = np.concatenate(shares) if all_classes else None
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        found.write(file)
    return found
