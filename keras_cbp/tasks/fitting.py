"""Running a recipe."""

import os
import time
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from keras_cbp import garbage, progress, storage
from keras_cbp.data import cache
from keras_cbp.errors import InputError
from keras_cbp.runs import hosts, outputs
from keras_cbp.runs.folder import AlreadyFinished
from keras_cbp.runs.sharing import SweepState
from keras_cbp.settings import recipes
from keras_cbp.settings.recipe import Recipe

Location = str | os.PathLike
Places = Location | Sequence[Location] | None

# Each has `fit(recipe, folder, shared)`, and is imported only when a recipe asks for it.
_TASKS = {"adaptation": "adaptation.job", "zero_shot": "zero_shot", "generation": "generation"}


@garbage.rarely_collected()
def run(
    recipe: Location | None = None,
    source: Places = None,
    target: Places = None,
    out: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    verbose: bool = True,
    *,
    labels: Places = None,
    describe: str | Mapping[str, str] | None = None,
) -> Path:
    """Do what `keras-cbp fit` does, and return the run folder.

    Args:
        recipe: A YAML file or the name of a shipped recipe; `default` if left out.
        source: The labelled images in place of the recipe's, or an earlier run.
        target: The images to adapt to, in place of the recipe's.
        out: The run folder; by default one under `saved_models/`.
        settings: Recipe keys to change, such as `{"method.temperature": 0.5}`. Here
            `"method.name"` may also be your own subclass of `Method`.
        overwrite: Replace a run that is already there, instead of resuming or refusing.
        verbose: Show progress.
        labels: Target labels to learn from. They are added to those that the run has.
        describe: The class names in context, such as "an apple leaf with {}", or a text by class.

    Example:
        >>> folder = keras_cbp.run("quickstart", settings={"train.steps": 2}, verbose=False)
        >>> (folder / "model.keras").exists()
        True
    """
    given = recipes.given_apart(source, target, labels, describe)
    resolved, path = plan(recipe, {**(settings or {}), **given}, out)
    with progress.shown(verbose):
        fit(resolved, path, overwrite)
    return path


def plan(
    name: Location | None, settings: Mapping[str, Any], out: Location | None = None
) -> tuple[Recipe, Path]:
    """The recipe and its folder. A backend can still be chosen after this."""
    own = Path(out or "", "recipe.yaml").expanduser()
    # A command that names nothing but a run goes on with that run's recipe.
    goes_on = out and own.is_file() and not (name or {"source", "target"} & settings.keys())
    cache.budget()  # Refuses a bad one, which is otherwise first read after Keras has loaded.
    file = own if goes_on else recipes.find(name)
    recipe = recipes.resolve(recipes.read(file), settings)
    recipes.require_data(recipe)
    path = Path(out).expanduser() if out else recipes.default_folder(file, recipe)
    for role, key in (("source", "source_run"), ("teacher", "teacher")):
        if (earlier := getattr(recipe, key, None)) and Path(earlier).resolve() == path.resolve():
            raise InputError(f"{path} is this run's {role}. Choose another folder with --out.")
    return recipe, path


def fit(
    recipe: Recipe, path: Path, overwrite: bool = False, shared: SweepState | None = None
) -> dict[str, Any]:
    """Train, resume, or find the run finished. Returns its metrics, on the first host."""
    began, writes = time.monotonic(), hosts.join(recipe.train)
    with hosts.run_folder(path, recipe, overwrite, writes) as folder:
        task = import_module(f"{__package__}.{_TASKS[recipe.task]}")
        try:
            result = task.fit(recipe, folder, shared or SweepState())
        except AlreadyFinished:
            progress.say(f"{path} already holds this run, finished. --overwrite trains it anew.")
            return storage.read_json(path / "metrics.json") if writes else {}
        if not writes:
            return {}
        metrics = outputs.write(folder, result) | {"seconds": time.monotonic() - began}
        folder.finish(metrics)
    return metrics
