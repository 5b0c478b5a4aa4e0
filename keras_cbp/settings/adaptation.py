"""The recipe of `task: adaptation`."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from keras_cbp.errors import InputError
from keras_cbp.settings.base import Settings, Weight
from keras_cbp.settings.recipe import ClassifierRecipe
from keras_cbp.settings.terms import require_vote_for

SOLVER = "solver"
_MARKS_OF_A_RUN = ("run.json", "recipe.yaml")


class SolverSettings(Settings):
    """Switches, to see what each part of the solver adds."""

    names: bool = Field(True, description="Count the class names as evidence, if the backbone can.")
    align: bool = Field(True, description="Remove the shift between the domains.")
    smooth: bool = Field(True, description="Let target images learn from their neighbours.")
    screen: bool = Field(True, description="Find unfamiliar images, flag them and leave them out.")


class AdaptationRecipe(ClassifierRecipe):
    PLACES = ClassifierRecipe.PLACES | {"labels": "label file", "teacher": "teacher"}

    task: Literal["adaptation"] = "adaptation"
    labels: list[str] = []
    new_classes: list[str] = []
    describe: str | dict[str, str] | None = None
    target_shares: dict[str, Weight] | None = None
    teacher: str | None = None

    @classmethod
    def own_sections(cls, values: dict[str, Any], method: Settings) -> dict[str, Any]:
        unset = type(method).model_fields.keys() - method.model_fields_set
        if values.get("teacher") and "teacher_weight" in unset:
            method = method.model_copy(update={"teacher_weight": 1.0})
        return super().own_sections(values, method)

    @classmethod
    def methods(cls) -> dict[str, type[Settings]]:
        return super().methods() | {SOLVER: SolverSettings}

    @property
    def trains(self) -> bool:
        return not isinstance(self.method, SolverSettings)

    @property
    def source_run(self) -> Path | None:
        """The earlier run that stands in for the source's images."""
        return run_among(self.source)

    def require_data(self) -> None:
        if self.teacher and self.source_run:
            raise InputError("A student's source must be images. Leave it out to do without.")
        if not self.teacher and (self.trains or not (self.classes or self.labels)):
            super().require_data()
        if not self.target:
            raise InputError(
                "Give the images to adapt to with --target FOLDER, or 'target:' in a recipe."
            )
        if self.source_run and (len(self.source) > 1 or self.classes):
            raise InputError(
                f"The source {self.source_run} is a run, which brings its own classes. It cannot "
                "be merged with other sources, or chosen from with 'classes'."
            )

    @field_validator("describe")
    @classmethod
    def _has_a_place_for_the_name(cls, value: Any) -> Any:
        if isinstance(value, str) and "{}" not in value:
            raise ValueError(
                "'describe' needs {} where the class name goes, as in \"an apple leaf with {}\"."
            )
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.teacher) != bool(getattr(self.method, "teacher_weight", 0)):
            raise ValueError(
                "'teacher' needs a method that trains, such as cbp, and method.teacher_weight "
                "above 0. Neither works without the other; 'keras-cbp shrink RUN' sets both."
            )
        if not self.trains:
            if not self.backbone.frozen:
                raise ValueError("The solver works on fixed features: set backbone.frozen to true.")
            return self
        reads_maps = self.method_name == "mran" or getattr(self.method, "on_maps", False)
        if reads_maps and self.backbone.frozen:
            raise ValueError(
                f"{self.method_name} reads feature maps, which a frozen backbone does not keep. "
                "Set backbone.frozen to false, with a convolutional backbone."
            )
        if self.describe:
            raise ValueError(f"Only the solver reads 'describe', and this is {self.method_name}.")
        require_vote_for(self.target_shares, self.method)
        return self


def run_among(places: list[str]) -> Path | None:
    """The first that is a run folder."""
    folders = map(Path, places)
    return next(
        (run for run in folders if all((run / name).is_file() for name in _MARKS_OF_A_RUN)), None
    )
