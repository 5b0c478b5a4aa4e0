"""What the solver and the engine both hand back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from keras_cbp.deploy.predictions import Guesses
from keras_cbp.solvers.head import Head

EMBEDDED = 250  # images per domain in the t-SNE


@dataclass
class Learned:
    """The adapted model, or the baseline."""

    # Makes its stock Keras model, from a backbone's input or else from frozen features.
    classifier: Callable[[], Any]
    guesses: Guesses
    tested: Guesses
    # `sample(count, EMBEDDED)` of the source, and then of the target.
    embedded: np.ndarray
    history: list[dict[str, float]]
    # The rest is the adapted model's alone.
    flags: dict[str, float] | None = None
    # `choose(count, excluded)` gives the target rows most worth labelling.
    choose: Callable[[int, np.ndarray], np.ndarray] | None = None
    # From a few images, or from their frozen features.
    probabilities: Callable[[np.ndarray], np.ndarray] | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    stages: list[str] = field(default_factory=list)
    # Of the solver's model and baseline: what predicts without Keras.
    head: Head | None = None


def flags_of(model: Any) -> dict[str, float]:
    return {key: float(getattr(model, key)) for key in ("unfamiliar_below", "unsure_below")}
