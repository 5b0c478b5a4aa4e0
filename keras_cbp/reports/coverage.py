"""Accuracy against the share of images answered, when the least confident ones are passed on."""

import math
from dataclasses import dataclass

import numpy as np

from keras_cbp.reports import scores

_SHARES = (1.0, 0.9, 0.75, 0.5, 0.25)
_RISK = 0.05  # Of a promise being false.
_CANDIDATES = 10


@dataclass(frozen=True)
class Level:
    """The images whose confidence is at least `threshold`. Shares are in percent."""

    threshold: float
    images: int
    answered: float
    accuracy: float
    interval: tuple[float, float]


def levels(confidence: np.ndarray, right: np.ndarray) -> list[Level]:
    ranked = np.sort(confidence)[::-1]
    thresholds = {ranked[math.ceil(share * len(ranked)) - 1] for share in _SHARES}
    return [_level(confidence, right, threshold) for threshold in sorted(thresholds)]


def labels_needed(accuracy: float) -> int:
    """So many answers without one mistake are the least that can promise this percentage."""
    return math.ceil(math.log(_RISK) / math.log(accuracy / 100))


def promise(confidence: np.ndarray, right: np.ndarray, accuracy: float) -> Level | None:
    """The lowest threshold that gives `accuracy` percent at 95% confidence, on a random sample.

    Thresholds are tested from the strictest down, until one fails. Picking the best of them all
    would promise more than the sample shows.
    """
    from scipy.stats import binom

    ranked, least, found = np.sort(confidence)[::-1], labels_needed(accuracy), None
    if len(ranked) < least:
        return None
    counts = np.linspace(0, len(ranked), _CANDIDATES + 1).round().astype(int)
    for count in counts[counts >= least]:
        answered = right[confidence >= ranked[count - 1]]
        if binom.sf(answered.sum() - 1, len(answered), accuracy / 100) > _RISK:
            break
        found = _level(confidence, right, ranked[count - 1])
    return found


def explain(confidence: np.ndarray, right: np.ndarray, accuracy: float) -> str:
    if level := promise(confidence, right, accuracy):
        # Rounded up, so that the printed threshold is never the laxer one.
        threshold = math.ceil(level.threshold * 1e4) / 1e4
        return (
            f"For {accuracy:g}% accuracy, accept predictions with a confidence of at least "
            f"{min(threshold, 1):.4f}. That answers {level.answered:.0f}% of the images."
        )
    if len(right) < labels_needed(accuracy):
        return (
            f"Too few labels to promise {accuracy:g}% accuracy: that takes at least "
            f"{labels_needed(accuracy)} random images, and there are {len(right)}."
        )
    return f"No threshold can be promised to give {accuracy:g}% accuracy on these labels."


def _level(confidence: np.ndarray, right: np.ndarray, threshold: float) -> Level:
    answered = right[confidence >= threshold]
    return Level(
        float(threshold),
        len(answered),
        100 * len(answered) / len(right),
        float(100 * answered.mean()),
        scores.interval(int(answered.sum()), len(answered)),
    )
