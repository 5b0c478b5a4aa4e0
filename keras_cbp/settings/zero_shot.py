"""The recipe of `task: zero_shot`."""

from typing import Literal, Self

from pydantic import model_validator

from keras_cbp.settings.base import Natural
from keras_cbp.settings.recipe import ClassifierRecipe


class ZeroShotRecipe(ClassifierRecipe):
    PLACES = ClassifierRecipe.PLACES | {"attributes": "attributes file"}

    task: Literal["zero_shot"] = "zero_shot"
    attributes: str | None = None
    new_classes: list[str] = []
    unseen: Natural | list[str] = 0

    @model_validator(mode="after")
    def _classes_are_listed_once(self) -> Self:
        if self.attributes and self.new_classes:
            raise ValueError("With 'attributes', give new classes a row there, not 'new_classes'.")
        return self

    @model_validator(mode="after")
    def _features_are_fixed(self) -> Self:
        if not self.backbone.frozen:
            raise ValueError(
                "Zero-shot learning works on fixed features: set backbone.frozen to true."
            )
        return self
