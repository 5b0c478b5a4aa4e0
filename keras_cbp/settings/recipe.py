"""A whole recipe."""

from typing import Annotated, Any, Literal

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from keras_cbp.errors import InputError, suggest
from keras_cbp.settings.augmentation import PHOTOS, Augmentation
from keras_cbp.settings.backbone import Backbone
from keras_cbp.settings.base import Count, Natural, Settings, Weight
from keras_cbp.settings.game import GameSettings
from keras_cbp.settings.methods import METHODS, require_vote_for

# The methods' extractor rates suit pretrained weights; random ones need more.
_FROM_SCRATCH = 10
# What papers and other tools call a key.
_SYNONYMS = {"epochs": "train.steps", "lr": "method.learning_rate", "tau": "method.temperature"}


class Train(Settings):
    steps: Count = 1000
    batch_size: Annotated[int, Field(ge=2)] = 36
    seed: Natural = 0
    balanced: bool = True
    baseline: bool = True
    distributed: bool = False


class Outputs(Settings):
    model: bool = True
    report: bool = True


class Score(Settings):
    classifier: str | None = None
    count: Annotated[int, Field(ge=20)] = 10_000


class Recipe(Settings):
    task: Literal["adaptation", "zero_shot", "generation"] = "adaptation"
    source: list[str] = []
    target: list[str] = []
    test: list[str] = []
    classes: dict[str, str] | None = None
    target_shares: dict[str, Weight] | None = None
    attributes: str | None = None
    unseen: Natural | list[str] = 0
    data_help: str = ""
    backbone: Backbone
    method: SerializeAsAny[GameSettings]
    method_name: str
    augment: Augmentation
    train: Train
    outputs: Outputs
    score: Score

    @classmethod
    def read(cls, values: dict[str, Any]) -> "Recipe":
        """Validate a recipe's content, and settle what depends on other settings."""
        values = {key: value for key, value in values.items() if value is not None}
        known = [key for key in cls.model_fields if key != "method_name"]
        for key in values.keys() - set(known):
            raise InputError(f"Unknown key '{key}'. {_elsewhere(str(key), known)}")
        task = values.get("task", "adaptation")
        if not isinstance(task, str) or task not in METHODS:
            raise InputError(f"'task' cannot be {task!r}. {suggest(str(task), METHODS)}")
        backbone = Backbone.parse(values.get("backbone", {}), "backbone").resolved()
        name, method = _method(task, values.get("method", {}), backbone)
        train = Train.parse(values.get("train", {}), "train")
        usual = PHOTOS.model_dump() if not backbone.is_small and task != "generation" else {}
        augment = values.get("augment", {})
        sections = {
            "backbone": backbone,
            "method": method.model_copy(update={"seed": train.seed}),
            "method_name": name,
            "augment": Augmentation.parse(
                usual | augment if isinstance(augment, dict) else augment, "augment"
            ),
            "train": train,
            "outputs": Outputs.parse(values.get("outputs", {}), "outputs"),
            "score": Score.parse(values.get("score", {}), "score"),
        }
        return cls.parse(values | sections)

    def dump(self) -> dict[str, Any]:
        """Every setting, in the form that `read` takes."""
        values = self.model_dump(exclude={"method_name": True, "method": {"seed"}})
        for key in ("source", "target", "test"):
            values[key] = values[key] if len(values[key]) > 1 else next(iter(values[key]), None)
        return values | {"method": {"name": self.method_name, **values["method"]}}

    @property
    def needs_tensorflow(self) -> bool:
        names = (*self.source, *self.target, *self.test, self.backbone.name)
        return bool(self.augment.keras_cv) or any(
            n.startswith(("tfds:", "keras_cv:")) for n in names
        )

    @field_validator("source", "target", "test", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]

    @field_validator("classes", mode="before")
    @classmethod
    def _chosen_or_renamed(cls, value: Any) -> Any:
        return {str(name): name for name in value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _consistent(self) -> "Recipe":
        reads_maps = self.method_name == "mran" or getattr(self.method, "on_maps", False)
        if reads_maps and self.backbone.frozen:
            raise ValueError(
                f"{self.method_name} reads feature maps, which a frozen backbone does not keep. "
                "Set backbone.frozen to false, with a convolutional backbone."
            )
        if self.backbone.frozen and self.augment.keras_cv and self.task != "generation":
            raise ValueError(
                "A frozen backbone sees each image once, so augment.keras_cv would do nothing. "
                "Set backbone.frozen to false."
            )
        require_vote_for(self.target_shares, self.method)
        if self.task == "zero_shot" and not self.backbone.frozen:
            raise ValueError(
                "Zero-shot learning works on fixed features: set backbone.frozen to true."
            )
        return self


def _method(task: str, section: Any, backbone: Backbone) -> tuple[str, GameSettings]:
    if not isinstance(section, dict):
        raise InputError(f"'method' must hold keys and values, not {section!r}.")
    name = str(section.get("name", next(iter(METHODS[task]))))
    if name not in METHODS[task]:
        raise InputError(f"'method.name' cannot be '{name}'. {suggest(name, METHODS[task])}")
    if "seed" in section:
        raise InputError("Unknown key 'method.seed'. Did you mean 'train.seed'?")
    given = {key: value for key, value in section.items() if key != "name"}
    return name, for_backbone(METHODS[task][name][1].parse(given, "method"), backbone)


def for_backbone(method: GameSettings, backbone: Backbone) -> GameSettings:
    if (
        backbone.from_scratch
        and not backbone.frozen
        and "extractor_rate" not in method.model_fields_set
    ):
        return method.model_copy(update={"extractor_rate": _FROM_SCRATCH * method.extractor_rate})
    return method


def _elsewhere(key: str, known: list[str]) -> str:
    if key in _SYNONYMS:
        return f"Did you mean '{_SYNONYMS[key]}'?"
    sections = {"train": Train, "backbone": Backbone, "method": METHODS["adaptation"]["cbp"][1]}
    for name, section in sections.items():
        if key in section.model_fields and key != "name":  # type: ignore[attr-defined]
            return f"Did you mean '{name}.{key}'?"
    return suggest(key, known)
