"""Reading a recipe's content by the schema of its task."""

from typing import Any

from keras_cbp.errors import InputError, suggest
from keras_cbp.settings.adaptation import AdaptationRecipe
from keras_cbp.settings.backbone import Backbone
from keras_cbp.settings.generation import GenerationRecipe
from keras_cbp.settings.recipe import Recipe, Train
from keras_cbp.settings.zero_shot import ZeroShotRecipe

SCHEMAS: dict[str, type[Recipe]] = {
    "adaptation": AdaptationRecipe,
    "zero_shot": ZeroShotRecipe,
    "generation": GenerationRecipe,
}
# What papers and other tools call a key.
_SYNONYMS = {"epochs": "train.steps", "lr": "method.learning_rate", "tau": "method.temperature"}
# Format 1 stored these with every run, whatever its task.
_FORMAT_1_KEYS = {"target", "test", "target_shares", "attributes", "unseen", "backbone", "score"}


def schema_of(values: dict[str, Any]) -> type[Recipe]:
    task = values.get("task") or "adaptation"
    if not isinstance(task, str) or task not in SCHEMAS:
        raise InputError(f"'task' cannot be {task!r}. {suggest(str(task), SCHEMAS)}")
    return SCHEMAS[task]


def migrated(values: dict[str, Any]) -> dict[str, Any]:
    """A stored recipe of format 1, without the keys of other tasks."""
    if not _FORMAT_1_KEYS - {"test"} <= values.keys():
        return values
    foreign = _FORMAT_1_KEYS - set(schema_of(values).keys())
    return {key: value for key, value in values.items() if key not in foreign}


def read(values: dict[str, Any]) -> Recipe:
    schema = schema_of(values)
    values = {key: value for key, value in values.items() if value is not None}
    for key in values.keys() - set(schema.keys()):
        raise InputError(f"Unknown key '{key}'. {_elsewhere(str(key), schema)}")
    return schema.read(values)


def _elsewhere(key: str, schema: type[Recipe]) -> str:
    if key in _SYNONYMS:
        return f"Did you mean '{_SYNONYMS[key]}'?"
    for task, other in SCHEMAS.items():
        if key in other.model_fields and key not in schema.model_fields:
            return f"It belongs to 'task: {task}'."
    sections = {"train": Train, "backbone": Backbone, "method": AdaptationRecipe.methods()["cbp"]}
    for name, section in sections.items():
        if key in section.model_fields and key != "name":  # type: ignore[attr-defined]
            return f"Did you mean '{name}.{key}'?"
    return suggest(key, schema.keys())
