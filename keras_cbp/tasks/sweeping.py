"""`sweep`: a grid of runs that share caches and compiled programs."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_cbp import garbage, progress, storage
from keras_cbp.data import cache
from keras_cbp.reports import sweep_tables
from keras_cbp.runs import hosts
from keras_cbp.runs.locking import locked
from keras_cbp.runs.sharing import SweepState
from keras_cbp.settings import grid, recipes
from keras_cbp.settings.grid import Point
from keras_cbp.tasks import fitting
from keras_cbp.tasks.fitting import Location, Places

# The runs that an interrupted --overwrite has replaced already.
_REPLACED = ".replaced-runs.json"


@dataclass
class Sweep:
    """What `sweep` returns.

    Attributes:
        folder: It holds the runs' folders, the tables and the figures.
        runs: Each has its `labels` on the axes, its `name`, and `metrics` or a `failure`.
        table: The results, as Markdown.
    """

    folder: Path
    runs: list[Point]
    table: str = ""


@garbage.rarely_collected()
def sweep(
    recipe: Location | None = None,
    over: Mapping[str, Any] | None = None,
    source: Places = None,
    target: Places = None,
    out: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> Sweep:
    """Do what `keras-cbp sweep` does: fit a grid of settings, going on after a failed run.

    Args:
        recipe: A YAML file or the name of a shipped recipe; `default` if left out.
        over: Each axis with its values, such as `{"train.seed": [0, 1, 2]}`. The values of
            `"method.name"` may also be your own subclasses of `Method`.
        source: The labelled images, in place of the recipe's.
        target: The images to adapt to, in place of the recipe's.
        out: The sweep's folder; by default one under `saved_models/`.
        settings: Recipe keys to change in every run.
        overwrite: Replace runs that are already there, instead of resuming or refusing.
        verbose: Show progress.

    Example:
        >>> brief = {"train.steps": 2, "train.baseline": False, "outputs.report": False}
        >>> done = keras_cbp.sweep("quickstart", {"train.seed": [0, 1]}, settings=brief, verbose=0)
        >>> [run.metrics["seed"] for run in done.runs]
        [0, 1]
    """
    planned = plan(
        recipe, over or {}, {**(settings or {}), **recipes.given_apart(source, target)}, out
    )
    with progress.shown(verbose):
        return fit_all(planned, overwrite)


def plan(
    name: Location | None,
    over: Mapping[str, Any],
    settings: Mapping[str, Any],
    out: Location | None = None,
) -> Sweep:
    """The runs to make. A backend can still be chosen after this."""
    file = recipes.find(name)
    folder = Path(out).expanduser() if out else Path("saved_models", f"{file.stem}-sweep")
    return Sweep(folder, grid.plan(file, over, settings))


def fit_all(planned: Sweep, overwrite: bool = False) -> Sweep:
    out, points, shared = planned.folder, planned.runs, SweepState()
    sweep_tables.require_replaceable(out)
    writes = hosts.join(points[0].recipe.train)
    from keras_cbp.engine import devices

    devices.announce()
    with locked(out) if writes else nullcontext():
        record = out / _REPLACED
        replaced = storage.read_json(record) if overwrite and record.exists() else []
        # Runs of one program go together, so that it is compiled once.
        for number, point in enumerate(sorted(points, key=_program), 1):
            key = cache.digest(f"{point.name}{point.recipe.dump()}")
            title = f"{number}/{len(points)}"
            _fit(point, out, overwrite and key not in replaced, shared, title)
            progress.say(f"{title} {point.name}: {sweep_tables.headline(point)}")
            if overwrite and writes and not point.failure:
                replaced.append(key)
                storage.write_json(record, replaced)
        if writes:
            record.unlink(missing_ok=True)
            planned.table = sweep_tables.write(points, out)
    return planned


def _fit(point: Point, out: Path, overwrite: bool, shared: SweepState, title: str) -> None:
    shared.hparams = {
        axis: each if isinstance(each, int | float) else grid.show(each)
        for axis, each in point.labels.items()
    }
    try:
        with progress.bar(title, None, transient=True) as advance, progress.shown(False):
            advance(0, point.name)
            point.metrics = fitting.fit(point.recipe, out / point.name, overwrite, shared)
    except Exception as error:  # One bad run must not cost the others.
        point.failure = str(error).strip().partition("\n")[0] or type(error).__name__


def _program(point: Point) -> str:
    recipe = point.recipe
    method = {key: bool(each) if isinstance(each, float) else each for key, each in recipe.method}
    backbone = getattr(recipe, "backbone", None)
    return repr((backbone, recipe.method_name, method | {"seed": 0}, recipe.augment))
