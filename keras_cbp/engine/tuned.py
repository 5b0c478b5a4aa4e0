"""Float settings as variables, so that runs that differ only in them share one compiled step."""

from typing import Any

import keras
import numpy as np

from keras_cbp.backends import Tensor
from keras_cbp.settings.game import GameSettings


class Tuned(keras.layers.Layer):
    """`tuned["name"]` is a tensor, and `tuned.is_on("name")` says whether it is not zero.

    A float that is read from the settings themselves becomes a constant of the compiled step. So
    both kinds of reading are noted, and only a float that was read here alone is free to vary.
    """

    def __init__(self, settings: GameSettings) -> None:
        super().__init__(dtype="float32")
        self.names = tuple(sorted(name for name, value in settings if isinstance(value, float)))
        self.values = self.add_weight((len(self.names),), "zeros", trainable=False, name="values")
        self._as_variables: set[str] = {"seed"}
        self._as_constants: set[str] = set()
        self.follow(settings)
        self.built = True

    def follow(self, settings: GameSettings) -> None:
        given = dict(settings)
        self.values.assign(np.array([given[name] for name in self.names], "float32"))
        self.settings = settings.model_copy()
        self.settings.note_reads(self._as_constants)

    def __getitem__(self, name: str) -> Tensor:
        self._as_variables.add(name)
        return self.values.value[self.names.index(name)]

    def is_on(self, name: str) -> bool:
        return bool(dict(self.settings)[name])

    def could_follow(self, other: Tuned) -> bool:
        """Whether `other`'s settings give the step that was compiled with these."""
        free = set(self._as_variables) - set(self._as_constants) - set(other._as_constants)

        def structure(settings: GameSettings) -> dict[str, Any]:
            return {
                name: (name == "seed" or bool(value)) if name in free else value
                for name, value in settings
            }

        return structure(self.settings) == structure(other.settings)

    def save_own_variables(self, store: Any) -> None:
        """The config holds the settings."""

    def load_own_variables(self, store: Any) -> None:
        """The config has set them."""
