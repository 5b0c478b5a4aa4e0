"""Accuracy, its uncertainty, and what can be said without labels."""

from typing import Any

import numpy as np

TITLES = {
    "target_accuracy": "Target accuracy",
    "source_only_accuracy": "Source only",
    "mean_class_accuracy": "Mean per class",
    "unseen_accuracy": "Unseen classes",
    "seen_accuracy": "Seen classes",
    "harmonic_mean": "Harmonic mean",
}

_SIGNIFICANCE = 0.05


def accuracy(guesses: np.ndarray, labels: np.ndarray) -> float | None:
    """In percent, over the examples whose label is known."""
    known = labels >= 0
    return float(100 * np.mean(guesses[known] == labels[known])) if known.any() else None


def per_class(guesses: np.ndarray, labels: np.ndarray, classes: list[str]) -> dict[str, float]:
    known = labels >= 0
    counts = np.bincount(labels[known], minlength=len(classes))
    right = np.bincount(labels[known & (guesses == labels)], minlength=len(classes))
    return {
        classes[index]: float(100 * right[index] / counts[index])
        for index in np.flatnonzero(counts)
    }


def mean(values: Any) -> float | None:
    values = list(values)
    return float(np.mean(values)) if values else None


def interval(right: int, count: int) -> tuple[float, float]:
    """Wilson's 95% interval, in percent."""
    from scipy.stats import binomtest

    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return float(100 * low), float(100 * high)


def verdict(adapted: np.ndarray, baseline: np.ndarray, labels: np.ndarray) -> tuple[str, int, int]:
    """McNemar's exact test, with the counts of images that only each model gets right."""
    from scipy.stats import binomtest

    gained = int(np.sum((adapted == labels) & (baseline != labels)))
    lost = int(np.sum((adapted != labels) & (baseline == labels)))
    if gained == lost or binomtest(gained, gained + lost).pvalue >= _SIGNIFICANCE:
        return "inconclusive", gained, lost
    return "better" if gained > lost else "worse", gained, lost


def zero_shot(by_class: dict[str, float], unseen: list[str]) -> dict[str, float | None]:
    new = mean(value for name, value in by_class.items() if name in unseen)
    old = mean(value for name, value in by_class.items() if name not in unseen)
    both = None if new is None or old is None else 2 * new * old / ((new + old) or 1)
    return {"unseen_accuracy": new, "seen_accuracy": old, "harmonic_mean": both}


def collapse(guesses: np.ndarray, baseline: np.ndarray | None, classes: int) -> str | None:
    """A warning, if predictions crowd into few classes, outright or next to the baseline's."""
    used = _effective_classes(guesses)
    before = 0.0 if baseline is None else _effective_classes(baseline)
    if used >= max(1.25, min(classes, len(guesses)) / 5, before / 2):
        return None
    against = f" (source only: {before:.1f})" if before else ""
    return (
        f"Predictions have collapsed onto about {used:.1f} of {classes} classes{against}. Unless "
        "the target really holds so few, do not trust this model before an audit."
    )


def _effective_classes(guesses: np.ndarray) -> float:
    shares = np.unique(guesses, return_counts=True)[1] / len(guesses)
    return float(np.exp(-np.sum(shares * np.log(shares))))
