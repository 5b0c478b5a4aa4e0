"""What the recipes of all tasks share."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, SerializeAsAny, field_validator

from keras_cbp.errors import InputError, suggest
from keras_cbp.settings.augmentation import PHOTOS, Augmentation, Frame
from keras_cbp.settings.backbone import Backbone
from keras_cbp.settings.base import Natural, Settings
from keras_cbp.settings.methods import METHODS

# The methods' extractor rates suit pretrained weights; random ones need more.
_FROM_SCRATCH = 10


class Train(Settings):
    steps: Annotated[int, Field(ge=1, le=10**7)] = 1000
    batch_size: Annotated[int, Field(ge=2, le=65_536)] = 36
    seed: Natural = 0
    balanced: bool = True
    baseline: bool = True
    distributed: bool = False


class Outputs(Settings):
    model: bool = True
    report: bool = True


class Recipe(Settings):
    # The keys that name data, with what a message calls each.
    PLACES: ClassVar[dict[str, str]] = {"source": "source"}

    task: str
    source: list[str] = []
    classes: dict[str, str] | None = None
    data_help: str = ""
    method: SerializeAsAny[Settings]
    method_name: str
    # A class given in Python in place of a method's name.
    own_method: type | None = Field(None, exclude=True)
    augment: Augmentation
    train: Train
    outputs: Outputs

    @classmethod
    def keys(cls) -> list[str]:
        return [key for key in cls.model_fields if key not in ("method_name", "own_method")]

    @classmethod
    def read(cls, values: dict[str, Any]) -> Self:
        """Validate a recipe's content, and settle what depends on other settings."""
        train = Train.parse(values.get("train", {}), "train")
        sections = {
            "train": train,
            "outputs": Outputs.parse(values.get("outputs", {}), "outputs"),
            **cls.read_method(values.get("method", {}), train.seed),
        }
        return cls.parse(values | sections | cls.own_sections(values, sections["method"]))

    @classmethod
    def own_sections(cls, values: dict[str, Any], method: Settings) -> dict[str, Any]:
        """The task's further sections, validated."""
        raise NotImplementedError

    @classmethod
    def methods(cls) -> dict[str, type[Settings]]:
        """Each method's name with its settings. The first is the one meant by no name."""
        task = cls.model_fields["task"].default
        return {name: settings for name, (_, settings) in METHODS[task].items()}

    @classmethod
    def read_method(cls, section: Any, seed: int) -> dict[str, Any]:
        if not isinstance(section, dict):
            raise InputError(f"'method' must hold keys and values, not {section!r}.")
        if "seed" in section:
            raise InputError("Unknown key 'method.seed'. Did you mean 'train.seed'?")
        given, known = dict(section), cls.methods()
        name = given.pop("name", next(iter(known)))
        own = name if isinstance(name, type) else None
        schema = getattr(own, "Settings", None) if own else known.get(str(name))
        if schema is None:
            raise InputError(f"'method.name' cannot be '{name}'. {suggest(str(name), known)}")
        seeded = {"seed": seed} if "seed" in schema.model_fields else {}
        return {
            "method": schema.parse(given | seeded, "method"),
            "method_name": own.__name__ if own else name,
            "own_method": own,
        }

    def dump(self) -> dict[str, Any]:
        """Every setting, in the form that `read` takes."""
        values = self.model_dump(exclude={"method_name": True, "method": {"seed"}})
        for key in self.PLACES:
            if isinstance(values[key], list) and len(values[key]) < 2:
                values[key] = next(iter(values[key]), None)
        return values | {"method": {"name": self.method_name, **values["method"]}}

    def places(self, key: str) -> list[str]:
        value = getattr(self, key) or []
        return value if isinstance(value, list) else [value]

    def require_data(self) -> None:
        if not self.source:
            raise InputError(
                "Give the labelled images with --source FOLDER, or 'source:' in a recipe."
            )

    @property
    def needs_tensorflow(self) -> bool:
        specs = (spec for key in self.PLACES for spec in self.places(key))
        return bool(self.augment.keras_cv) or any(spec.startswith("tfds:") for spec in specs)

    @property
    def trains(self) -> bool:
        """Whether the engine trains a network, step by step."""
        return True

    @property
    def has_light_steps(self) -> bool:
        """Whether calling the compiled step can cost as much as the step itself."""
        return True

    @field_validator("source", "target", "test", "labels", mode="before", check_fields=False)
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]

    @field_validator("classes", mode="before")
    @classmethod
    def _chosen_or_renamed(cls, value: Any) -> Any:
        return {str(name): name for name in value} if isinstance(value, list) else value


class ClassifierRecipe(Recipe):
    """A task that ends in a classifier on a backbone."""

    PLACES = Recipe.PLACES | {"target": "target", "test": "test"}

    target: list[str] = []
    test: list[str] = []
    backbone: Backbone

    @classmethod
    def own_sections(cls, values: dict[str, Any], method: Settings) -> dict[str, Any]:
        backbone = Backbone.parse(values.get("backbone", {}), "backbone").resolved()
        given = values.get("augment", {})
        augment = Augmentation.parse(
            _usual_augmentation(backbone) | given if isinstance(given, dict) else given, "augment"
        )
        if backbone.frozen and augment.keras_cv:
            raise InputError(
                "A frozen backbone sees each image once, so augment.keras_cv would do nothing. "
                "Set backbone.frozen to false."
            )
        return {"backbone": backbone, "augment": augment, "method": for_backbone(method, backbone)}

    @property
    def frame(self) -> Frame:
        return self.augment.frame((self.backbone.size,) * 2)

    @property
    def needs_tensorflow(self) -> bool:
        return super().needs_tensorflow or self.backbone.name.startswith("keras_cv:")

    @property
    def has_light_steps(self) -> bool:
        return bool(self.backbone.frozen) or self.backbone.is_small


def _usual_augmentation(backbone: Backbone) -> dict[str, Any]:
    """A backbone sees images framed as it was trained. Only training needs a margin to crop."""
    if backbone.is_small:
        return {}
    whole = {"keep_aspect": False} | ({"min_area": 1.0} if backbone.frozen else {})
    return PHOTOS.model_dump() | (whole if backbone.sees_whole_image else {})


def for_backbone(method: Any, backbone: Backbone) -> Any:
    if (
        backbone.from_scratch
        and not backbone.frozen
        and "extractor_rate" in type(method).model_fields.keys() - method.model_fields_set
    ):
        return method.model_copy(update={"extractor_rate": _FROM_SCRATCH * method.extractor_rate})
    return method
