"""New images against those of the run that this one starts from."""

from dataclasses import dataclass

import numpy as np

from keras_cbp.backbones.batches import Runner
from keras_cbp.deploy import stored
from keras_cbp.deploy.predictions import Guesses
from keras_cbp.solvers.vectors import unit
from keras_cbp.tasks.adaptation.kept import Kept

_SAMPLE = 5000


@dataclass
class Drift:
    from_earlier: float
    # How far the earlier target lay from the source, for scale.
    of_earlier: float | None
    # The earlier model's, on the new images.
    guesses: Guesses | None

    def changed(self, now: Guesses) -> np.ndarray:
        return np.flatnonzero((self.guesses or now).classes != now.classes)

    def describe(self, now: Guesses) -> str:
        text = f"Drift: the new images lie {self.from_earlier:.2f} from the earlier target"
        if self.of_earlier is not None:
            text += f", which lay {self.of_earlier:.2f} from the source"
        if self.guesses is None:
            return f"{text}."
        return (
            f"{text}. {len(self.changed(now))} of {len(now.classes)} predictions differ from the "
            "earlier model's; changed.csv lists them."
        )


def measure(earlier: Kept, target: np.ndarray) -> Drift:
    source, guesses = earlier.source, None
    if (earlier.run / "model.keras").exists():
        head = stored.load(earlier.run / "model.keras").get_layer("classifier")
        batches = Runner(head, target.shape[1:]).over(target)
        guesses = Guesses.joined([Guesses.of(each) for each in batches])
    before = distance(source.images[:_SAMPLE], earlier.target) if source else None
    return Drift(distance(earlier.target, target[:_SAMPLE]), before, guesses)


def distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between the means of unit features, less what sampling alone explains."""
    samples = unit(first), unit(second)
    squared = np.sum((samples[0].mean(axis=0) - samples[1].mean(axis=0)) ** 2)
    noise = sum(each.var(axis=0).sum() / max(len(each) - 1, 1) for each in samples)
    return float(np.sqrt(max(squared - noise, 0)))
