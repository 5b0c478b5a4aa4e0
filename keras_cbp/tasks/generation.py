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
from keras_cbp.deploy import stored
from keras_cbp.engine import devices
from keras_cbp.errors import InputError
from keras_cbp.methods.catalogue import method_class
from keras_cbp.reports.inception_score import Judge, inception_score
from keras_cbp.runs.folder import Inputs, RunFolder
from keras_cbp.runs.outputs import Result
from keras_cbp.runs.sharing import SweepState
from keras_cbp.runs.training import train
from keras_cbp.settings.generation import GenerationRecipe

_GRID = 10


def fit(recipe: GenerationRecipe, folder: RunFolder, shared: SweepState) -> Result | None:
    devices.announce()
    settings = recipe.method.model_dump()
    size = (settings["image_size"],) * 2
    # Loaded first: a missing classifier should not come to light after the training.
    judge = recipe.score.classifier and Judge(recipe.score.classifier)
    chosen = Classes.chosen(recipe.classes) if recipe.classes else None
    listings = [domains.list_images(spec, "input", chosen) for spec in recipe.source]
    frame = recipe.augment.frame(size)
    source = (
        domains.load_target(listings, chosen, frame)
        if chosen
        else domains.load(listings, None, frame)
    )
    folder.begin(Inputs(source.fingerprint, scoring=_judge_stamp(recipe.score.classifier)))
    progress.say(f"{len(source)} images at {size[0]} x {size[1]}.")

    def show_samples(game: Any, board: TensorBoard, step: int) -> dict[str, float]:
        board.image(step, "samples", _grid(game, settings["noise_width"]))
        return {}

    batches = pair(source.images, None, recipe.train.batch_size, recipe.train.seed, recipe.augment)
    game, history = train(lambda: untrained(recipe), batches, folder, shared, show_samples)
    if not devices.is_first_host():
        return None

    generator = game.generator()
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
    }

    def report() -> dict[str, Any]:
        from keras_cbp.reports.report import uri

        title = f"Inception Score under {Path(recipe.score.classifier or '').name}"
        return {
            "samples": uri((folder / "samples.png").read_bytes()),
            "figures": {title: f"{score:.2f} ± {deviation:.2f}"} if judge else {},
        }

    description = {"noise_width": settings["noise_width"], "output_size": list(size)}
    models = {"model": lambda: generator}
    return Result(description, metrics, models, {"model": history}, report, source.skipped)


def untrained(recipe: GenerationRecipe) -> Any:
    method = recipe.own_method or method_class("generation", recipe.method_name)
    return method(**recipe.method.model_dump())


def _judge_stamp(name: str | None) -> str:
    path = Path(name or "")
    file = path / "model.keras" if name and path.is_dir() else path
    return f"{file.stat().st_size} {file.stat().st_mtime_ns}" if file.is_file() else ""


def generate(run: Path, count: int, out: Path, seed: int = 0, overwrite: bool = False) -> None:
    model = stored.open_model(run, generator=True)
    files = [out / f"{number:06}.png" for number in range(count)]
    for file in (file for file in files if file.exists() and not overwrite):
        raise InputError(f"{file} exists. Choose another --out, or give --overwrite.")
    out.mkdir(parents=True, exist_ok=True)
    batches = _draw(model.load(), model.description["noise_width"], count, seed)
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
