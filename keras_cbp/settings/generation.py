"""The recipe of `task: generation`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from keras_cbp.settings.augmentation import Augmentation
from keras_cbp.settings.base import Settings
from keras_cbp.settings.places import absolute
from keras_cbp.settings.recipe import Recipe

MOST_GENERATED = 10**6


class Score(Settings):
    classifier: str | None = None
    count: Annotated[int, Field(ge=20, le=MOST_GENERATED)] = 10_000


class GenerationRecipe(Recipe):
    task: Literal["generation"] = "generation"
    score: Score

    @classmethod
    def own_sections(cls, values: dict[str, Any], method: Settings) -> dict[str, Any]:
        score = Score.parse(values.get("score", {}), "score")
        if score.classifier and score.classifier != "inception_v3":
            score = score.model_copy(update={"classifier": absolute(score.classifier)})
        return {"score": score, "augment": Augmentation.parse(values.get("augment", {}), "augment")}
