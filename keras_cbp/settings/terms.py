"""The list of terms that any adaptation method can add to its loss, with their settings."""

from typing import Annotated

from pydantic import Field, model_validator

from keras_cbp.settings.base import Positive, Settings, Weight, setting
from keras_cbp.settings.game import GameSettings

# Each is a class in `methods/terms/<name>.py`, and `<name>_weight` switches it on.
TERMS = {
    "mcc": "ClassConfusion",
    "im": "InformationMaximisation",
    "teacher": "Teacher",
    "vote": "NeighbourVote",
    "entropy": "Entropy",
    "consistency": "Consistency",
}


class TermSettings(GameSettings):
    mcc_weight: Weight = setting(0.0, "Adds minimum class confusion.")
    mcc_temperature: Positive = setting(2.5, "Softens the predictions in class confusion.")
    im_weight: Weight = setting(
        0.0,
        "Adds information maximisation. It presumes balanced classes, and does harm when they are "
        "not.",
    )
    entropy_weight: Weight = setting(0.0, "Adds the mean entropy.")
    consistency_weight: Weight = setting(
        0.0,
        "Adds the cross-entropy of an augmented view against the plain image's sharpened "
        "prediction, ramped up.",
    )
    teacher_weight: Weight = setting(
        0.0,
        "Adds the cross-entropy against a recipe's `teacher`, and is then 1 by default. In CBPUDA "
        "the teacher also picks the positive prototype.",
    )
    vote_weight: Weight = setting(
        0.0,
        "Adds the cross-entropy against the neighbour vote, ramped up. In CBPUDA the vote also "
        "picks the positive prototype.",
    )
    vote_memory: Annotated[int, Field(ge=8)] = setting(
        4096, "How many images of each domain the vote remembers."
    )
    target_shares: list[Weight] | None = setting(
        None, "The target's class shares, if known, in class order. They steer the vote."
    )
    terms_ramp: Weight = setting(0.0, "The `ramp` of the added terms.")

    @model_validator(mode="after")
    def _shares_are_used(self) -> TermSettings:
        require_vote_for(self.target_shares, self)
        return self


def require_vote_for(shares: object, method: Settings) -> None:
    if shares and not getattr(method, "vote_weight", 0):
        raise ValueError("target_shares steer the neighbour vote: set method.vote_weight to 1.")
