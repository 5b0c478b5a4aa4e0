"""`task: generation`: a generator of images like the source's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
from PIL import Image

from keras_cbp import progress, storage
from keras_cbp.backbones.batches import Runner
from keras_cbp.callbacks import TensorBoard
from keras_cbp.data.batching.pairing import pair
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.classes import Classes
from keras_cbp.deploy import saving, stored
from keras_cbp.engine import devices
from keras_cbp.errors import InputError
from keras_cbp.methods.catalogue import method_class
from keras_cbp.reports.inception_score import Judge, inception_score
from keras_cbp.runs import outcomes
from keras_cbp.runs.folder import RunFolder, write_versioned
from keras_cbp.runs.training import Workshop, train
from keras_cbp.settings.recipe import Recipe

_GRID = 10


def fit(recipe: Recipe, folder: RunFolder, workshop: Workshop) -> dict[str, Any]:
    settings = recipe.method.model_dump()
    size = (settings["image_size"],) * 2
    # Loaded first: a missing classifier should not come to light after the training.
    judge = recipe.score.classifier and Judge(recipe.score.classifier)
    chosen = Classes.chosen(recipe.classes) if recipe.classes else None
    listings = [domains.list_images(spec, "source", chosen) for spec in recipe.source]
    frame = recipe.augment.frame(size)
    source = (
        domains.load_target(listings, chosen, frame)
        if chosen
        else domains.load(listings, None, frame)
    )
    folder.begin(source.fingerprint)
    progress.say(f"{len(source)} images at {size[0]} x {size[1]}.")

    def show_samples(game: Any, board: TensorBoard, step: int) -> dict[str, float]:
        board.image(step, "samples", _grid(game, settings["noise_width"]))
        return {}

    batches = pair(source.images, None, recipe.train.batch_size, recipe.train.seed, recipe.augment)
    method = method_class("generation", recipe.method_name)
    trained = train(lambda: method(**settings), batches, recipe, folder, workshop, show_samples)
    if not devices.is_first_host():
        return {}

    generator = trained.game.generator()
    if recipe.outputs.model:
        saving.save_model(generator, folder / "model.keras")
    description = {
        "task": "generation",
        "noise_width": settings["noise_width"],
        "output_size": list(size),
    }
    write_versioned(folder / "model.json", description)
    storage.write_json(folder / "history.json", {"model": trained.history})
    with storage.atomic(folder / "samples.png") as partial:
        Image.fromarray(_grid(generator, settings["noise_width"])).save(partial)
    score, deviation, shares = None, None, None
    if judge:
        probabilities = judge.probabilities(
            _draw(generator, settings["noise_width"], recipe.score.count, 1)
        )
        score, deviation = inception_score(probabilities)
        shares = (
            np.bincount(probabilities.argmax(1), minlength=probabilities.shape[1])
            / len(probabilities)
        ).tolist()
    metrics = {
        "inception_score": score,
        "inception_score_deviation": deviation,
        "scored_by": recipe.score.classifier,
        "class_shares": shares,
        "source_images": len(source),
        "skipped_images": outcomes.write_skipped(folder, [source]),
        "seconds_per_step": trained.seconds_per_step,
    }
    if recipe.outputs.report:
        from keras_cbp.reports import report

        report.of_generator(folder, recipe, metrics)
    return metrics


def generate(run: Path, count: int, out: Path, seed: int = 0, overwrite: bool = False) -> None:
    noise_width = stored.describe(run, generator=True)["noise_width"]
    files = [out / f"{number:06}.png" for number in range(count)]
    for file in (file for file in files if file.exists() and not overwrite):
        raise InputError(f"{file} exists. Choose another --out, or give --overwrite.")
    out.mkdir(parents=True, exist_ok=True)
    batches = _draw(stored.load(run / "model.keras"), noise_width, count, seed)
    with progress.bar("Generating", count) as advance:
        for file, pixels in zip(
            files, (image for batch in batches for image in batch), strict=True
        ):
            with storage.atomic(file, durable=False) as partial:
                Image.fromarray(pixels).save(partial)
            advance(1)


def _draw(generator: keras.Model, noise_width: int, count: int, seed: int) -> Iterator[np.ndarray]:
    runner, random = Runner(generator, (noise_width,)), np.random.default_rng(seed)
    for start in range(0, count, runner.batch_size):
        noise = random.standard_normal(
            (min(runner.batch_size, count - start), noise_width), "float32"
        )
        yield runner(noise).round().astype("uint8")


def _grid(generator: keras.Model, noise_width: int) -> np.ndarray:
    images = np.concatenate(list(_draw(generator, noise_width, _GRID**2, 0)))
    return np.vstack([np.hstack(list(row)) for row in np.split(images, _GRID)])
