"""Running a recipe."""

import os
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_cbp import progress, storage
from keras_cbp.runs.folder import AlreadyFinished, RunFolder, locked, write_versioned
from keras_cbp.settings import recipes
from keras_cbp.settings.recipe import Recipe

if TYPE_CHECKING:
    from keras_cbp.runs.training import Workshop

Location = str | os.PathLike


def run(
    recipe: Location | None = None,
    source: Location | list[Location] | None = None,
    target: Location | list[Location] | None = None,
    out: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> Path:
    """Do what `keras-cbp fit` does, and return the run folder.

    Args:
        recipe: A YAML file or the name of a shipped recipe; `default` if left out.
        source: The labelled images, in place of the recipe's.
        target: The images to adapt to, in place of the recipe's.
        out: The run folder; by default one under `saved_models/`.
        settings: Recipe keys to change, such as `{"method.temperature": 0.5}`.
        overwrite: Replace a run that is already there, instead of resuming or refusing.
        verbose: Show progress.

    Example:
        >>> folder = keras_cbp.run("quickstart", settings={"train.steps": 2}, verbose=False)
        >>> (folder / "model.keras").exists()
        True
    """
    resolved, path = plan(recipe, source, target, out, settings or {})
    with progress.shown(verbose):
        fit(resolved, path, overwrite)
    return path


def plan(
    name: Location | None,
    source: Any,
    target: Any,
    out: Location | None,
    settings: Mapping[str, Any],
) -> tuple[Recipe, Path]:
    """Everything that can be refused before Keras is loaded."""
    file = recipes.find(name)
    content = recipes.read(file)
    recipe = recipes.resolve(content, {**settings, **recipes.places(source, target)})
    recipes.require_data(recipe)
    return recipe, Path(out).expanduser() if out else recipes.default_folder(file, recipe)


def fit(
    recipe: Recipe, path: Path, overwrite: bool = False, workshop: "Workshop | None" = None
) -> dict[str, Any]:
    """Train, resume, or find the run finished. Returns its metrics."""
    from keras_cbp.engine import devices
    from keras_cbp.runs import training

    began = time.monotonic()
    devices.join(recipe.train)
    devices.announce()
    task = import_module(f"keras_cbp.tasks.{recipe.task}")
    workshop = workshop or training.Workshop()
    if not devices.is_first_host():
        # The first host alone writes the run; this one only lends its devices.
        with tempfile.TemporaryDirectory() as scratch, suppress(AlreadyFinished):
            task.fit(recipe, _Agreed(Path(scratch), recipe, True), workshop)
        return {}
    with locked(path):
        try:
            metrics = task.fit(recipe, _Agreed(path, recipe, overwrite), workshop)
        except AlreadyFinished:
            progress.say(f"{path} already holds this run, finished. --overwrite trains it anew.")
            return storage.read_json(path / "metrics.json")
        facts = {
            "steps": recipe.train.steps,
            "seed": recipe.train.seed,
            "device": devices.describe(),
        }
        metrics |= facts | {"seconds": time.monotonic() - began}
        write_versioned(path / "metrics.json", metrics)
    return metrics


class _Agreed(RunFolder):
    """A run folder whose being finished all hosts agree on."""

    def begin(self, data: str) -> None:
        from keras_cbp.engine import devices

        finished = False
        try:
            super().begin(data)
        except AlreadyFinished:
            finished = True
        if devices.from_first_host([np.array(finished)])[0]:
            raise AlreadyFinished
