"""A model's guesses beside the truth."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from keras_cbp.deploy.predictions import UNFAMILIAR, Guesses
from keras_cbp.reports import coverage, scores
from keras_cbp.reports.coverage import Level

USUAL_ACCURACY = 90.0


@dataclass
class Evaluation:
    """What `evaluate` returns. Accuracies are in percent, over the images that have a class.

    Attributes:
        classes: The model's classes.
        labels: Each image's true class, as a number; negative for "none of these".
        guesses: The model's classes and confidences.
        other: Those of the model that it is compared to, if any.
        titles: What the two models are called.
        flags: The thresholds of the model's flags.
        unseen: The classes that a zero-shot model has seen no image of.
    """

    classes: list[str]
    labels: np.ndarray
    guesses: Guesses
    other: Guesses | None = None
    titles: tuple[str, str] = ("Adapted", "Source only")
    flags: dict[str, float] | None = None
    unseen: list[str] = field(default_factory=list)

    @property
    def images(self) -> int:
        return int(np.sum(self.labels >= 0))

    @property
    def accuracy(self) -> float:
        return scores.accuracy(self.guesses.classes, self.labels) or 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        return scores.interval(int(self._right.sum()), self.images)

    @property
    def other_accuracy(self) -> float | None:
        return scores.accuracy(self.other.classes, self.labels) if self.other else None

    @property
    def class_accuracy(self) -> dict[str, float]:
        return scores.per_class(self.guesses.classes, self.labels, self.classes)

    @property
    def verdict(self) -> str | None:
        """Against the other model: "better", "worse" or "inconclusive"."""
        return self._comparison[0] if self.other else None

    @property
    def coverage(self) -> list[Level]:
        """Accuracy against the share answered. Answering for an image of no class is wrong."""
        return coverage.levels(self.guesses.confidence, self._right)

    def threshold_for(self, accuracy: float) -> float | None:
        """The confidence from which this accuracy holds, or None if the labels cannot show it."""
        level = coverage.promise(self.guesses.confidence, self._right, accuracy)
        return level.threshold if level else None

    def advice_for(self, accuracy: float) -> str:
        return coverage.explain(self.guesses.confidence, self._right, accuracy)

    def models(self) -> dict[str, Guesses]:
        if self.other is None:
            return {"Model": self.guesses}
        return dict(zip(self.titles, (self.guesses, self.other), strict=True))

    def summary(self) -> list[str]:
        """The findings, a sentence each."""
        lines = []
        for title, guesses in self.models().items():
            right = int(np.sum(guesses.classes == self.labels))
            low, high = scores.interval(right, self.images)
            whose = title if title in ("Model", "Adapted", "Source only") else f"{title}'s"
            lines.append(
                f"{whose} accuracy: {100 * right / self.images:.1f}% of {self.images} images "
                f"(95% interval {low:.1f} to {high:.1f})"
            )
        if self.other:
            word, gained, lost = self._comparison
            more = " Label more images to tell." if word == "inconclusive" else ""
            who = "Adaptation" if self.titles[0] == "Adapted" else self.titles[0]
            lines.append(
                f"Verdict: {word}. {who} put {gained} images right and {lost} wrong.{more}"
            )
        if (strangers := self.labels < 0).any():
            flagged = np.sum(self.guesses[strangers].flags(self.flags) == UNFAMILIAR)
            lines.append(
                f"Flagged as unfamiliar: {flagged} of {strangers.sum()} images of no class."
            )
        return lines

    @property
    def _right(self) -> np.ndarray:
        return self.guesses.classes == self.labels

    @property
    def _comparison(self) -> Any:
        assert self.other
        return scores.verdict(self.guesses.classes, self.other.classes, self.labels)
