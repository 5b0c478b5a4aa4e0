"""Finding recipe files, and changing their settings."""

import copy
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import keras_cbp
from keras_cbp import storage
from keras_cbp.errors import InputError, suggest
from keras_cbp.settings import yaml_files
from keras_cbp.settings.methods import METHODS
from keras_cbp.settings.places import absolute, require
from keras_cbp.settings.recipe import Recipe

Content = dict[str, Any]

_PACKAGE = Path(keras_cbp.__file__).parent
# Installed, the recipes are inside the package; in a checkout they lie beside it.
SHIPPED = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"
_PATH_KEYS = ("source", "target", "test", "attributes")
_SECTIONS = ("backbone", "method", "augment", "train", "outputs", "score")
_NAMED = ("backbone", "method")  # A name alone may stand for these sections.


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
    content = yaml_files.parse(storage.read_text(file), str(file))
    if not isinstance(content, dict):
        raise InputError(f"{file} must hold keys and values, such as 'source: lab'.")
    if (parent := content.pop("extends", None)) is None:
        return content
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
        is_path = (
            key.strip() in _PATH_KEYS and not text.startswith("[") and text not in ("", "null")
        )
        settings[key.strip()] = text if is_path else yaml_files.parse(text, f"The value of {key}")
    return settings


def places(source: Any, target: Any) -> Content:
    """The settings for a source and a target given apart from the recipe."""
    given = {"source": source, "target": target}
    return {
        role: [os.fspath(each) for each in (paths if isinstance(paths, list | tuple) else [paths])]
        for role, paths in given.items()
        if paths
    }


def changed(content: Content, settings: Mapping[str, Any]) -> Content:
    """Apply dotted keys. Naming another method first drops the settings of the old one."""
    content, flat = copy.deepcopy(content), flatten(settings)
    content |= {key: {"name": content[key]} for key in _NAMED if isinstance(content.get(key), str)}
    if isinstance(method := content.get("method"), dict) and "method.name" in flat:
        first = next(iter(METHODS.get(str(content.get("task")), METHODS["adaptation"])))
        if flat["method.name"] != method.get("name", first):
            content["method"] = {}
    if "target" in flat:
        # A test set belongs to the target that it came with.
        content.pop("test", None)
    for key, value in flat.items():
        *parents, last = key.split(".")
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
        elif key in _NAMED and isinstance(value, str):
            flat[f"{key}.name"] = value
        else:
            flat[str(key)] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return flat


def resolve(content: Content, settings: Mapping[str, Any]) -> Recipe:
    """The validated recipe, with absolute paths."""
    if "method" not in content and (content | dict(settings)).get("task") in (None, "adaptation"):
        content = content | {"method": read(SHIPPED / "default.yaml")["method"]}
    content = changed(content, settings)
    content.pop("sweep", None)
    recipe = Recipe.read(content)
    paths: Content = {
        key: [absolute(spec) for spec in getattr(recipe, key)] for key in _PATH_KEYS[:3]
    }
    paths["attributes"] = recipe.attributes and absolute(recipe.attributes)
    if not recipe.backbone.is_small and os.path.exists(
        name := os.path.expanduser(recipe.backbone.name)
    ):
        paths["backbone"] = recipe.backbone.model_copy(update={"name": os.path.abspath(name)})
    if (classifier := recipe.score.classifier) and classifier != "inception_v3":
        paths["score"] = recipe.score.model_copy(update={"classifier": absolute(classifier)})
    return recipe.model_copy(update=paths)


def require_data(recipe: Recipe) -> None:
    if not recipe.source:
        raise InputError("Give the labelled images with --source FOLDER, or 'source:' in a recipe.")
    if recipe.task == "adaptation" and not recipe.target:
        raise InputError(
            "Give the images to adapt to with --target FOLDER, or 'target:' in a recipe."
        )
    for role in _PATH_KEYS[:3]:
        for spec in getattr(recipe, role):
            require(spec, role, recipe.data_help)
    if recipe.attributes:
        require(recipe.attributes, "attributes file", recipe.data_help)


def default_folder(file: Path, recipe: Recipe) -> Path:
    def short(spec: str) -> str:
        path = Path(spec)
        name = path.parent.name if path.name == "images" else path.name
        return re.sub(r"^(tfds|digits):|\.(npz|csv|tsv|txt)", "", name)

    domain_names = (
        "+".join(map(short, specs)) for specs in (recipe.source, recipe.target) if specs
    )
    return Path("saved_models", safe_name("-".join([file.stem, *domain_names])))


def safe_name(text: str) -> str:
    return re.sub(r"[^\w.,=+-]+", "_", text)
