"""What the solver is given, and what it returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from keras_cbp.solvers.head import Head


@dataclass(frozen=True)
class Problem:
    """Features of any scale; the arrays of them may be memory maps.

    Attributes:
        target: (M, D).
        classes: K. Classes that the source lacks are learned from `labels` alone.
        source: (N, D), or None to go by `names` and `labels`.
        source_labels: (N,) class indices.
        names: (K, D) text embeddings of the class names, in the features' space.
            A row of zeros is a class without a name.
        shares: (K,) known shares of the classes in the target. Zero rules a class out.
        labels: (M,) a class index, `UNKNOWN` or `NONE_OF_THESE` for each target image.
        align: Whether to remove the shift between the domains.
        smooth: Whether target images learn from their neighbours.
        screen: Whether to find unfamiliar images, flag them and leave them out.
    """

    target: np.ndarray
    classes: int
    source: np.ndarray | None = None
    source_labels: np.ndarray | None = None
    names: np.ndarray | None = None
    shares: np.ndarray | None = None
    labels: np.ndarray | None = None
    align: bool = True
    smooth: bool = True
    screen: bool = True


@dataclass(frozen=True)
class Stage:
    """One point of the curves: figures that need no scoring labels, and the classes predicted."""

    name: str
    scalars: dict[str, float]
    predicted: np.ndarray


@dataclass(frozen=True)
class Solution:
    """The adapted model, and how it came about.

    Attributes:
        head: The model.
        baseline: Logistic regression on the source alone, if there is a source.
        probabilities: (M, K), the head's output on the target.
        labels: (M,) the target labels that it learned from.
        history: The stages in order. The last is the head.
        facts: Plain numbers for the report.
    """

    head: Head
    baseline: Head | None
    probabilities: np.ndarray
    labels: np.ndarray
    history: list[Stage] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
