"""Settings that every game has."""

from typing import Any, ClassVar, Literal

from keras_cbp.settings.base import Natural, Positive, Rate, Settings, Weight


class GameSettings(Settings):
    # Numbers that shape the program or the optimisers, and so cannot be variables.
    STRUCTURAL: ClassVar[frozenset[str]] = frozenset(
        {"learning_rate", "extractor_rate", "momentum", "weight_decay", "annealing", "averaging"}
        | {"dropout", "ramp", "terms_ramp", "clip", "noise", "head_start", "second_stage"}
    )

    optimizer: Literal["sgd", "adam", "rmsprop"] = "sgd"
    learning_rate: Positive = 1e-2
    extractor_rate: Weight = 1e-3
    momentum: Rate = 0.9
    weight_decay: Weight = 5e-4
    annealing: Weight = 10.0
    averaging: Rate = 0.0
    seed: Natural = 0

    def tunable(self) -> dict[str, float]:
        return {
            name: value
            for name, value in self
            if isinstance(value, float) and name not in self.STRUCTURAL
        }

    def structure(self) -> dict[str, Any]:
        """Equal for settings that compile to the same program. A zero may switch a term off."""
        tunable = {name: bool(value) for name, value in self.tunable().items()}
        return self.model_dump(exclude={"seed"}) | tunable
