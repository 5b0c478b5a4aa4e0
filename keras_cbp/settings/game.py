"""Settings that every game has."""

from typing import TYPE_CHECKING, Any, Literal

from keras_cbp.settings.base import Natural, Positive, Rate, Settings, Weight, setting

Optimizer = Literal["sgd", "adam", "rmsprop"]


class GameSettings(Settings):
    # No field, so that copies start without it and comparisons ignore it.
    __slots__ = ("_reads",)

    optimizer: Optimizer = setting("sgd", "SGD follows PyTorch's rule, with coupled decay.")
    learning_rate: Positive = setting(1e-2, "Of every player but the extractor.")
    extractor_rate: Weight = setting(1e-3, "The learning rate of the backbone or its adapter.")
    momentum: Rate = setting(0.9, "For Adam, this is beta 1.")
    weight_decay: Weight = setting(5e-4, "Of every player.")
    annealing: Weight = setting(10.0, "Rates are multiplied by (1 + annealing x progress)^-0.75.")
    averaging: Rate = setting(
        0.0,
        "Decay of a weight average, which replaces the weights at the end; 0 for none. Running "
        "statistics are then measured anew, on 50 batches.",
    )
    seed: Natural = setting(0, "Of dropout and noise. A recipe sets it from `train.seed`.")

    def note_reads(self, names: set[str]) -> None:
        """From now on, add the name of each setting that is read to `names`."""
        object.__setattr__(self, "_reads", names)

    # Type checkers would take it to mean that any attribute exists.
    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> Any:
            if not name.startswith("_") and hasattr(self, "_reads"):
                self._reads.add(name)
            return super().__getattribute__(name)
