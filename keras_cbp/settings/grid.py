"""A sweep's grid: from axes to the recipe of every run."""

import hashlib
import itertools
import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keras_cbp.errors import InputError, suggest
from keras_cbp.settings import recipes, yaml_files
from keras_cbp.settings.recipe import Recipe

# A value on an axis, with the settings that it stands for.
Case = tuple[Any, dict[str, Any]]

_LONGEST_NAME = 120
_MOST_RUNS = 10_000


@dataclass
class Point:
    """One run of the grid. `labels` holds its value on each axis."""

    labels: dict[str, Any]
    recipe: Recipe
    metrics: dict[str, Any] | None = None
    failure: str | None = None

    @property
    def name(self) -> str:
        """That of its run folder."""
        text = ",".join(f"{short(axis)}={show(value)}" for axis, value in self.labels.items())
        name = recipes.safe_name(text)
        if name == text and len(name) <= _LONGEST_NAME:
            return name
        return f"{name[:_LONGEST_NAME]}-{hashlib.sha256(os.fsencode(text)).hexdigest()[:6]}"


def short(axis: str) -> str:
    return axis.removesuffix(".name").removeprefix("method.").removeprefix("train.")


def show(value: Any) -> str:
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    return json.dumps(value, default=show)


def parse_axes(assignments: Iterable[str]) -> dict[str, list]:
    """From `KEY=A,B,C` strings."""
    axes = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not (equals and key and text):
            raise InputError(f"'{assignment}' is not KEY=A,B,C, as in train.seed=0,1,2.")
        if key in axes:
            raise InputError(f"'{key}' is given twice. Put its values together, as in KEY=A,B,C.")
        axes[key] = yaml_files.parse(f"[{text}]", f"The values of {key}")
    return axes


def plan(file: Path, over: Mapping[str, Any], settings: Mapping[str, Any]) -> list[Point]:
    """Every run's recipe, so that a mistake in any is refused before the first starts."""
    content, fixed = recipes.read(file), recipes.flatten(settings)
    axes = _axes(content.get("sweep") or {}, over, set(fixed))
    if not axes:
        raise InputError("There is nothing to sweep. Give an axis, as in --over train.seed=0,1,2.")
    if (count := math.prod(map(len, axes.values()))) > _MOST_RUNS:
        raise InputError(f"This grid has {count:,} runs. A sweep takes up to {_MOST_RUNS:,}.")
    points: dict[str, Point] = {}
    for cases in itertools.product(*axes.values()):
        changes = fixed | {key: value for _, case in cases for key, value in case.items()}
        recipe = recipes.resolve(content, changes)
        recipes.require_data(recipe)
        point = Point(dict(zip(axes, (label for label, _ in cases), strict=True)), recipe)
        if points.setdefault(point.name, point).recipe != recipe:
            raise InputError(f"Two different runs would both be called '{point.name}'.")
    return list(points.values())


def _axes(own: Any, over: Mapping[str, Any], fixed: set[str]) -> dict[str, list[Case]]:
    """What the command says wins: a recipe's axis goes when the command sets all that it sets."""
    if not isinstance(own, dict):
        raise InputError("'sweep' must hold keys, each with a list of values or with named cases.")
    axes = {str(key): _cases(key, values) for key, values in own.items()}
    added = []
    for key, values in over.items():
        if isinstance(own.get(key), dict) and not isinstance(values, Mapping):
            # Picking among the recipe's cases gives a part of its sweep, and sets nothing.
            axes[key] = _chosen(key, values, axes[key])
        else:
            axes[key] = _cases(key, values)
            added.append(key)
    keys = {axis: {key for _, case in cases for key in case} for axis, cases in axes.items()}
    for axis in list(axes):
        given = fixed.union(*(keys[other] for other in added if other != axis))
        if keys[axis] and keys[axis] <= given and axis not in over:
            del axes[axis]
        elif both := sorted(keys[axis] & given):
            rest = sorted(keys[axis] - given) if axis not in over else []
            advice = (
                f"Also set {', '.join(rest)} to replace that axis, or leave" if rest else "Leave"
            )
            raise InputError(
                f"The axis '{axis}' sets {both[0]}, and so does the command. {advice} one out."
            )
    return axes


def _cases(key: str, values: Any) -> list[Case]:
    if isinstance(values, Mapping):
        if values and all(isinstance(case, Mapping) for case in values.values()):
            return [(label, recipes.flatten(case)) for label, case in values.items()]
    elif values and isinstance(values, list | tuple | range):
        return [(value, recipes.flatten({key: value})) for value in values]
    raise InputError(
        f"'sweep.{key}' must be a list of values, or named cases that each hold settings."
    )


def _chosen(key: str, labels: list, cases: list[Case]) -> list[Case]:
    known = {str(label): (label, case) for label, case in cases}
    for label in set(map(str, labels)) - known.keys():
        raise InputError(f"The sweep has no {key} '{label}'. {suggest(label, known)}")
    return [known[str(label)] for label in labels]
