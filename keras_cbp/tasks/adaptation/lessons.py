"""What a teacher tells its student about the target."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from keras_cbp.data import answers, cache
from keras_cbp.data.batching.pairing import Batch, Pair
from keras_cbp.data.reading.images import Rows, Selection
from keras_cbp.deploy.predictions import UNFAMILIAR, Guesses
from keras_cbp.errors import InputError
from keras_cbp.reports import scores
from keras_cbp.settings.augmentation import Augmentation
from keras_cbp.settings.recipe import Train
from keras_cbp.solvers.calibration import Calibration
from keras_cbp.solvers.vectors import unit
from keras_cbp.tasks.adaptation import asking
from keras_cbp.tasks.adaptation.data import Data
from keras_cbp.tasks.adaptation.examples import Examples

# The user's labels are repeated until they are about this share of the target's batches.
_LABELLED_SHARE = 1 / 4
_MOST_REPEATS = 5
# A student that is never told of any doubt grows its logits instead of learning.
_SUREST = 0.9
# New images lie this much farther from the taught ones than the audit, which training also saw.
_NEW_IMAGES = 1.3


@dataclass
class Lessons:
    """The teacher's guesses for the target's rows, and for the test set's if that is scored."""

    guesses: Guesses
    tested: Guesses | None
    familiar: np.ndarray
    # A student recalls what it was taught, so the audit is never taught: it stands for new images.
    audit: asking.Audit
    held_out: np.ndarray
    stamp: str
    # What the teacher expects of itself, if it is calibrated. It calibrates the student.
    accuracy: float | None

    @property
    def taught(self) -> np.ndarray:
        return self.familiar & ~self.held_out

    @property
    def untaught(self) -> np.ndarray:
        """The rows that stand for new images."""
        return np.flatnonzero(self.familiar & self.held_out)

    def metrics(self, student: Guesses, labels: np.ndarray) -> dict[str, Any]:
        rows = self.untaught
        return {
            "teacher_accuracy": self.tested and scores.accuracy(self.tested.classes, labels),
            "teacher_agreement": scores.accuracy(student.classes[rows], self.guesses.classes[rows]),
            "untaught_images": len(rows),
        }

    def describe(self, metrics: dict[str, Any]) -> list[str]:
        notes = []
        if (agreement := metrics["teacher_agreement"]) is not None:
            notes.append(
                f"The student agrees with its teacher on {agreement:.1f}% of the "
                f"{metrics['untaught_images']} images of the audit, which it was not taught."
            )
        if (accuracy := metrics["teacher_accuracy"]) is not None:
            notes.append(
                f"By the known labels, the student is right on {metrics['target_accuracy']:.1f}% "
                f"and its teacher on {accuracy:.1f}%."
                + " It was taught most of those images."
                * (self.tested is self.guesses)
            )
        return notes


def of(data: Data) -> Lessons:
    teacher, seen = data.teacher, data.seen
    assert teacher
    guesses = teacher.guesses(seen["target"])
    tested: Guesses | None = guesses
    if data.test is not data.target:
        tested = teacher.guesses(seen["test"]) if data.test.has_labels else None
    theirs = seen["target"].digests
    used = np.isin(data.target_digests, list(data.trained_on))
    as_seen = replace(
        data, frame=teacher.frame, target_digests=theirs, trained_on=set(theirs[used])
    )
    audit = asking.audit(teacher.run, as_seen)
    held_out = audit.mask(data)
    familiar = guesses.flags(teacher.flags) != UNFAMILIAR
    stamp = cache.digest(teacher.stamp.encode() + held_out.tobytes())
    accuracy = (
        float(guesses.confidence[familiar].mean()) if teacher.flags and familiar.any() else None
    )
    return Lessons(guesses, tested, familiar, audit, held_out, stamp, accuracy)


def admitting(fitted: Calibration, untaught: np.ndarray) -> Calibration:
    """Training draws the taught images together, until ordinary new ones would be unfamiliar."""
    known = fitted.familiarity
    distances = 1 - (unit(untaught) @ known.anchors.T).max(axis=1)
    threshold = min(known.threshold, 1 - _NEW_IMAGES * float(np.quantile(distances, 0.98)))
    return replace(fitted, familiarity=replace(known, threshold=threshold))


class TaughtPair(Pair):
    """Each batch has the `teacher`'s probabilities for its target images.

    The user's labels travel as certain lessons, which costs no pass of their own. Without source
    images, the taught ones stand in for them.
    """

    def __init__(
        self, lessons: Lessons, data: Data, examples: Examples, train: Train, augment: Augmentation
    ) -> None:
        images, self._classes_taught, self._confidence = _syllabus(lessons, data, examples)
        self._count = len(data.classes)
        if data.source:
            source: Any = examples.source, data.source.labels
        else:
            rows = np.flatnonzero(self._confidence)
            source = Selection([images], rows), self._classes_taught[rows]
        super().__init__(source, images, train.batch_size, train.seed, augment, train.balanced)

    def batch(self, step: int, part: slice = slice(None)) -> Batch:
        batch = super().batch(step, part)
        rows = batch["target_index"]
        top = np.minimum(self._confidence[rows], _SUREST)[:, None]
        is_top = self._classes_taught[rows, None] == np.arange(self._count)
        shares = np.where(is_top, top, (1 - top) / (self._count - 1)) * (top > 0)
        return batch | {"teacher": shares.astype("float32")}


def _syllabus(lessons: Lessons, data: Data, examples: Examples) -> tuple[Rows, Any, Any]:
    """The images to draw from, each with a class and a confidence, which is 0 if it is untaught."""
    labelled, count = examples.labelled, len(data.target)
    free = np.flatnonzero(lessons.familiar & (data.given() == answers.UNKNOWN))
    parts, rows = [examples.target], free
    classes = lessons.guesses.classes[free]
    confidence = (lessons.guesses.confidence * lessons.taught)[free]
    if labelled and labelled.has_labels:
        known = np.flatnonzero(labelled.labels >= 0)
        wanted = _LABELLED_SHARE / (1 - _LABELLED_SHARE) * len(free) / len(known)
        known = np.tile(known, int(np.clip(round(wanted), 1, _MOST_REPEATS)))
        parts, rows = [*parts, labelled.images], np.concatenate([rows, count + known])
        classes = np.concatenate([classes, labelled.labels[known]])
        confidence = np.concatenate([confidence, np.ones(len(known))])
    if not confidence.any():
        raise InputError(
            "The teacher has nothing to teach: every target image is unfamiliar to it, or in its "
            "audit. Give more with --set target=FOLDER."
        )
    return Selection(parts, rows), classes, confidence
