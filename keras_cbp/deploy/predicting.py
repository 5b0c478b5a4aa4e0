"""`predict`."""

import os
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from keras_cbp import garbage, progress, storage
from keras_cbp.deploy import heatmaps as maps
from keras_cbp.deploy.classifying import Classifier, Item, items_in
from keras_cbp.deploy.predictions import Guesses, Predictions, require_replaceable
from keras_cbp.deploy.stored import Location, Stored, open_model
from keras_cbp.errors import InputError


@garbage.rarely_collected()
def predict(
    model: Any,
    images: Any,
    out: Location | None = None,
    *,
    all_classes: bool = False,
    heatmaps: Location | None = None,
    overwrite: bool = False,
    precision: Literal["auto", "float32", "bfloat16"] | None = None,
    verbose: bool = True,
) -> Predictions:
    """Do what `keras-cbp predict` does. Only a few batches of images are in memory at a time.

    Args:
        model: A run folder, an export, a fitted method such as `CBPUDA`, or its `.keras` file.
        images: A folder, an image, a list of them, or anything else that `pair` takes.
        out: A CSV file to write.
        all_classes: Also give every class's probability.
        heatmaps: A folder for a picture of what each prediction rests on. This takes 26 times
            as long.
        overwrite: Replace heatmaps, and `out` even if it holds something else than predictions.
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
        items, classifier = items_in(images, stored, "input"), Classifier(stored, precision)
        if heatmaps:
            items = list(items)
            pictures = _heatmap_files(stored, images, items, Path(heatmaps).expanduser(), overwrite)
        for batch, (probabilities,) in classifier.stream(items):
            for item in batch if heatmaps else ():
                _draw(classifier, item, stored.description.get("flags"), pictures[item.name])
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


def _heatmap_files(
    model: Stored, images: Any, items: list[Item], folder: Path, overwrite: bool
) -> dict[str, Path]:
    """Named and nested as the images are, or else by their number."""
    if not model.frame:
        raise InputError("This model takes no images, so it has no heatmaps.")
    named = {item.name for item in items if item.values is None}
    root = Path(os.path.commonpath([os.path.dirname(name) for name in named] or [os.sep]))
    if isinstance(images, Location) and folder.resolve().is_relative_to(Path(images).resolve()):
        raise InputError(f"In {folder}, heatmaps would mix with the images. Choose another folder.")
    files = {
        name: folder / f"{Path(name).relative_to(root) if name in named else number}.heat.png"
        for number, (name, *_) in enumerate(items)
    }
    for file in (file for file in files.values() if file.exists() and not overwrite):
        raise InputError(f"{file} exists. Choose another folder, or give --overwrite.")
    return files


def _draw(classifier: Classifier, item: Item, flags: Any, file: Path) -> None:
    (pixels,), runner = classifier.read([item])[1], classifier.runner
    views = maps.covered(pixels)
    starts = range(0, len(views), runner.batch_size)
    shares = np.concatenate([runner(views[at : at + runner.batch_size])[0] for at in starts])
    file.parent.mkdir(parents=True, exist_ok=True)
    with storage.atomic(file, durable=False) as partial:
        Image.fromarray(maps.drawn(pixels, maps.heat(shares, flags))).save(partial)
