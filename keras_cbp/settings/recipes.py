"""Finding recipe files, and changing their settings."""

import copy
import difflib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from keras_cbp import storage
from keras_cbp.errors import InputError, suggest
from keras_cbp.settings import schemas, yaml_files
from keras_cbp.settings.adaptation import SOLVER, AdaptationRecipe, SolverSettings, run_among
from keras_cbp.settings.backbone import Backbone
from keras_cbp.settings.places import absolute, require
from keras_cbp.settings.recipe import ClassifierRecipe, Recipe

Content = dict[str, Any]

_PACKAGE = Path(__file__).parent.parent
# Installed, the recipes are inside the package; in a checkout they lie beside it.
SHIPPED = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"
_PATH_KEYS = {key for schema in schemas.SCHEMAS.values() for key in schema.PLACES}
_SECTIONS = ("backbone", "method", "augment", "train", "outputs", "score")
_NAMED = ("backbone", "method")  # A name alone may stand for these sections.
_AUTO = "auto"  # The solver where it can serve, and otherwise CBPUDA as `frozen_cbp` sets it.
_MOST_PARENTS = 20
_MOST_DOTS = 4


def find(name: str | os.PathLike | None) -> Path:
    name = os.fspath(name or "default")
    shipped = {file.stem: file for file in sorted(SHIPPED.rglob("*.yaml"))}
    stem = name.replace("\\", "/").removeprefix("recipes/").removesuffix(".yaml")
    if Path(name).is_file():
        return Path(name)
    if stem in shipped:
        return shipped[stem]
    if Path(name).is_dir():
        raise InputError(
            f"'{name}' is a folder, not a recipe. Give images with --source and --target."
        )
    raise InputError(f"There is no recipe '{name}'. {suggest(stem, shipped)}")


def read(file: Path, seen: tuple[Path, ...] = ()) -> Content:
    """A recipe's content, laid over that of the recipe that it `extends`."""
    if file.stat().st_size > yaml_files.MOST_BYTES:
        raise InputError(f"{file} is larger than {yaml_files.MOST_BYTES:,} bytes: no recipe is.")
    content = yaml_files.parse(storage.read_text(file), str(file))
    if not isinstance(content, dict):
        raise InputError(f"{file} must hold keys and values, such as 'source: lab'.")
    if (parent := content.pop("extends", None)) is None:
        return schemas.migrated(content)
    if len(seen) > _MOST_PARENTS:
        raise InputError(f"{file}: 'extends' goes more than {_MOST_PARENTS} deep.")
    if file.resolve() in seen:
        raise InputError(f"{file} extends itself.")
    beside = file.parent / str(parent)
    inherited = read(beside if beside.is_file() else find(str(parent)), (*seen, file.resolve()))
    # A grid is inherited only along with the data that it may name.
    if "source" in content or "target" in content:
        inherited.pop("sweep", None)
    return changed(inherited, content)


def parse_settings(assignments: Iterable[str]) -> Content:
    """From `KEY=VALUE` strings."""
    settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not (equals and key):
            raise InputError(f"'{assignment}' is not KEY=VALUE, as in train.steps=500.")
        key = key.strip()
        is_text = key in (*_PATH_KEYS, "describe") and not re.match(r"\[|\{(?!\})|$|null$", text)
        settings[key] = text if is_text else yaml_files.parse(text, f"The value of {key}")
    return settings


def given_apart(source: Any, target: Any, labels: Any = None, describe: Any = None) -> Content:
    """The settings for the arguments that stand for a recipe's keys."""
    given = {"source": source, "target": target, "labels": labels}
    places = {
        key: each if isinstance(each, list | tuple) else [each] for key, each in given.items()
    }
    for key, paths in places.items():
        if given[key] is not None and not all(isinstance(p, str | os.PathLike) for p in paths):
            raise InputError(f"'{key}' takes paths. For arrays, save an .npz file, or use 'pair'.")
    return {key: list(map(os.fspath, places[key])) for key in given if given[key]} | (
        {} if describe is None else {"describe": describe}
    )


def changed(content: Content, settings: Mapping[str, Any]) -> Content:
    """Apply dotted keys. Naming another method first drops the settings of the old one."""
    content, flat = copy.deepcopy(content), flatten(settings)
    content |= {key: {"name": content[key]} for key in _NAMED if isinstance(content.get(key), str)}
    if isinstance(method := content.get("method"), dict) and "method.name" in flat:
        first = next(iter(schemas.schema_of(content).methods()))
        old, new = method.get("name", first), flat["method.name"]
        if (old, new) == (_AUTO, "cbp"):
            content["method"] = _shipped("frozen_cbp")["method"] | method
        elif new != old and (old, new) != (_AUTO, SOLVER):
            content["method"] = {}
    if "target" in flat:
        # A test set belongs to the target that it came with.
        content.pop("test", None)
    for key, value in flat.items():
        *parents, last = key.split(".", _MOST_DOTS)
        section = content
        for parent in parents:
            if section.get(parent) is None:
                section[parent] = {}
            section = section[parent]
            if not isinstance(section, dict):
                raise InputError(f"Unknown key '{key}': '{parent}' has no keys of its own.")
        section[last] = value
    return content


def flatten(settings: Mapping[str, Any]) -> Content:
    flat: Content = {}
    for key, value in settings.items():
        if key in _SECTIONS and isinstance(value, dict):
            flat |= {f"{key}.{inner}": each for inner, each in value.items()}
        elif key in _NAMED and isinstance(value, str | type):
            flat[f"{key}.name"] = value
        else:
            flat[str(key)] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return flat


def resolve(content: Content, settings: Mapping[str, Any]) -> Recipe:
    """The validated recipe, with absolute paths."""
    adapts = (content | dict(settings)).get("task") in (None, "adaptation")
    if adapts and content.get("method") is None:
        default = _shipped("default")
        content = (default if content.get("backbone") is None else {}) | _given(content)
        content["method"] = default["method"]
    if adapts:
        content = _starting_from_a_run(content, settings)
    content = changed(content, settings)
    content.pop("sweep", None)
    if adapts:
        content["method"] = _settled_method(content)
    recipe = schemas.read(content)
    paths: Content = {}
    for key in recipe.PLACES:
        if value := getattr(recipe, key):
            paths[key] = absolute(value) if isinstance(value, str) else list(map(absolute, value))
    if isinstance(recipe, ClassifierRecipe) and not recipe.backbone.is_small:
        name = os.path.expanduser(recipe.backbone.name)
        if os.path.exists(name):
            paths["backbone"] = recipe.backbone.model_copy(update={"name": os.path.abspath(name)})
    return recipe.model_copy(update=paths)


def _shipped(name: str) -> Content:
    return read(SHIPPED / f"{name}.yaml")


def _given(content: Content) -> Content:
    return {key: value for key, value in content.items() if value is not None}


def _settled_method(content: Content) -> Content:
    """Where no method is named, a trained backbone or a key of CBPUDA's asks for CBPUDA."""
    section = content.get("method") or {}
    if not isinstance(section, dict):
        raise InputError(f"'method' must hold keys and values, not {section!r}.")
    if section.get("name", _AUTO) != _AUTO:
        return section
    own = list(SolverSettings.model_fields)
    keys = [*own, *AdaptationRecipe.methods()["cbp"].model_fields]
    meant = [difflib.get_close_matches(str(key), keys, 1) for key in section if key != "name"]
    backbone = Backbone.parse(content.get("backbone") or {}, "backbone").resolved()
    if backbone.frozen and all(key in own for near in meant for key in near):
        return section | {"name": SOLVER}
    return (
        (_shipped("frozen_cbp")["method"] if "name" in section else {}) | section | {"name": "cbp"}
    )


def _starting_from_a_run(content: Content, settings: Mapping[str, Any]) -> Content:
    """With a run for a source, features must be computed as they were for it."""
    source = settings.get("source", content.get("source")) or []
    specs = source if isinstance(source, list) else [source]
    if (run := run_among([absolute(str(each)) for each in specs])) is None:
        return content
    record = storage.read_versioned(run / "run.json")
    earlier = record["recipe"]
    if earlier.get("task") != "adaptation":
        raise InputError(f"The source {run} is a run, but not one of adaptation.")
    taken = {key: earlier.get(key) for key in ("backbone", "augment")}
    if precision := record.get("precision"):
        taken["backbone"] |= {"precision": precision}
    if _settled_method(changed(content | taken, settings)).get("name") == SOLVER:
        taken["describe"] = content.get("describe") or earlier.get("describe")
    return content | taken


def require_data(recipe: Recipe) -> None:
    recipe.require_data()
    for key, role in recipe.PLACES.items():
        for spec in recipe.places(key):
            require(spec, role, recipe.data_help)


def default_folder(file: Path, recipe: Recipe) -> Path:
    def short(spec: str) -> str:
        path = Path(spec)
        name = path.parent.name if path.name == "images" else path.name
        return re.sub(r"^(tfds|digits):|\.(npz|csv|tsv|txt)", "", name)

    domain_names = (
        "+".join(map(short, specs))
        for specs in (recipe.source, getattr(recipe, "target", []))
        if specs
    )
    return Path("saved_models", safe_name("-".join([file.stem, *domain_names])))


def safe_name(text: str) -> str:
    return re.sub(r"[^\w.,=+-]+", "_", text)
