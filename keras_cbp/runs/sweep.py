"""`sweep`: a grid of runs that share caches and compiled programs."""

import itertools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_cbp import progress
from keras_cbp.data import cache
from keras_cbp.errors import InputError, suggest
from keras_cbp.runs.folder import locked
from keras_cbp.settings import recipes, yaml_files
from keras_cbp.settings.recipe import Recipe
from keras_cbp.tasks import fitting

_LONGEST_NAME = 120


@dataclass
class Point:
    """One run of the grid. `labels` holds its value on each axis."""

    labels: dict[str, Any]
    recipe: Recipe
    metrics: dict[str, Any] | None = None
    failure: str | None = None

    @property
    def name(self) -> str:
        text = ",".join(f"{short(axis)}={show(value)}" for axis, value in self.labels.items())
        name = recipes.safe_name(text)
        exact = name == text and len(name) <= _LONGEST_NAME
        return name if exact else f"{name[:_LONGEST_NAME]}-{cache.digest(text)[:6]}"


def short(axis: str) -> str:
    return axis.removesuffix(".name").removeprefix("method.").removeprefix("train.")


def show(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def parse_axes(assignments: Iterable[str]) -> dict[str, list]:
    """From `KEY=A,B,C` strings."""
    axes = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not (equals and key and text):
            raise InputError(f"'{assignment}' is not KEY=A,B,C, as in train.seed=0,1,2.")
        axes[key] = yaml_files.parse(f"[{text}]", f"The values of {key}")
    return axes


def plan(file: Path, over: Mapping[str, list], settings: Mapping[str, Any]) -> list[Point]:
    """Every run's recipe, so that a mistake in any is refused before the first starts."""
    content = recipes.read(file)
    own = content.get("sweep") or {}
    if not isinstance(own, dict):
        raise InputError("'sweep' must hold keys, each with a list of values or with named cases.")
    axes = {key: _cases(key, values) for key, values in own.items() if key not in settings}
    for key, values in over.items():
        named = axes[key] if isinstance(own.get(key), dict) else None
        axes[key] = _cases(key, values) if named is None else _chosen(key, values, named)
    if not axes:
        raise InputError("There is nothing to sweep. Give an axis, as in --over train.seed=0,1,2.")
    points = []
    for cases in itertools.product(*axes.values()):
        changes = recipes.flatten(settings)
        for _, case in cases:
            changes |= recipes.flatten(case)
        recipe = recipes.resolve(content, changes)
        recipes.require_data(recipe)
        points.append(Point(dict(zip(axes, (label for label, _ in cases), strict=True)), recipe))
    return list({point.name: point for point in points}.values())


def _cases(key: str, values: Any) -> list[tuple[Any, dict[str, Any]]]:
    if values and isinstance(values, list):
        return [(value, {key: value}) for value in values]
    if (
        values
        and isinstance(values, dict)
        and all(isinstance(case, dict) for case in values.values())
    ):
        return list(values.items())
    raise InputError(
        f"'sweep.{key}' must be a list of values, or named cases that each hold settings."
    )


def _chosen(key: str, labels: list, cases: list[tuple[Any, dict]]) -> list[tuple[Any, dict]]:
    known = {str(label): (label, case) for label, case in cases}
    for label in set(map(str, labels)) - known.keys():
        raise InputError(f"The sweep has no {key} '{label}'. {suggest(label, known)}")
    return [known[str(label)] for label in labels]


def run(points: list[Point], out: Path, overwrite: bool = False) -> str:
    """Fit each point, going on after a failure, and return the results as a Markdown table."""
    from keras_cbp.engine import devices
    from keras_cbp.reports import summary
    from keras_cbp.runs.training import Workshop

    workshop = Workshop()
    devices.join(points[0].recipe.train)
    devices.announce()
    with locked(out):
        # Runs of one program go together, so that it is compiled once.
        for number, point in enumerate(sorted(points, key=_program), 1):
            workshop.hparams = {
                axis: each if isinstance(each, int | float) else show(each)
                for axis, each in point.labels.items()
            }
            try:
                with (
                    progress.bar(f"{number}/{len(points)}", None, transient=True) as advance,
                    progress.shown(False),
                ):
                    advance(0, point.name)
                    point.metrics = fitting.fit(point.recipe, out / point.name, overwrite, workshop)
            except Exception as error:  # One bad run must not cost the others.
                point.failure = str(error).strip().partition("\n")[0] or type(error).__name__
            progress.say(f"{number}/{len(points)} {point.name}: {summary.headline(point)}")
        return summary.write(points, out)


def _program(point: Point) -> str:
    recipe = point.recipe
    return repr((recipe.backbone, recipe.method_name, recipe.method.structure(), recipe.augment))
