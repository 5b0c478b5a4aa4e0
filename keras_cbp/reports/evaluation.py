"""`evaluate`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from keras_cbp import garbage, progress
from keras_cbp.data import answers
from keras_cbp.data.batching import inputs
from keras_cbp.data.reading import misreadings
from keras_cbp.deploy import evidence
from keras_cbp.deploy.classifying import Classifier, Item, items_in
from keras_cbp.deploy.predictions import Guesses
from keras_cbp.deploy.stored import Stored, open_model
from keras_cbp.errors import InputError, suggest
from keras_cbp.reports.scoring import USUAL_ACCURACY, Evaluation


@garbage.rarely_collected()
def evaluate(
    model: Any,
    labelled: Any,
    *,
    against: Any = None,
    accuracy: float = USUAL_ACCURACY,
    precision: Literal["auto", "float32", "bfloat16"] | None = None,
    verbose: bool = True,
) -> Evaluation:
    """Do what `keras-cbp evaluate` does. Images that a run was trained on are left out.

    Scoring a run on its own `audit.csv` also puts the result in its report.

    Args:
        model: A run folder, an export, a fitted method such as `CBPUDA`, or its `.keras` file.
        labelled: Labelled images, in any form that `pair` takes as a source.
        against: Another model to compare to, in place of the run's source-only baseline.
        accuracy: The percentage for which the report gives the threshold of confidence.
        precision: Of the backbone. By default as in training.
        verbose: Show progress.

    Example:
        >>> folder = keras_cbp.run("quickstart", settings={"train.steps": 2}, verbose=False)
        >>> result = keras_cbp.evaluate(folder, "digits:handwritten", verbose=False)
        >>> result.interval[0] < result.accuracy < result.interval[1]
        True
    """
    if not 1 <= accuracy < 100:
        raise InputError(f"The accuracy is a percentage below 100, such as 95; not {accuracy:g}.")
    stored = open_model(model, generator=False)
    other = None if against is None else open_model(against, generator=False)
    with progress.shown(verbose):
        items, truth = _with_labels(stored, labelled)
        second = _classify(other, items, precision, False) if other else None
        items = [item for item in items if second is None or item.name in second[0]]
        rows, (guesses, *more) = _classify(stored, items, precision, other is None)
    labels = np.array([truth[name] for name in rows])
    if not (labels >= 0).any():
        raise InputError("None of the images that can be scored has one of the model's classes.")
    description = stored.description
    result = Evaluation(
        stored.classes.names, labels, guesses, next(iter(more), None),
        flags=description.get("flags"), unseen=description.get("unseen", []),
    )  # fmt: skip
    if other and second:
        theirs = second[1][0][np.array([second[0][name] for name in rows])]
        # A class that only the other model has can match no label.
        ours = np.array([stored.classes.index(name) for name in other.classes.names])
        result.other = Guesses(ours[theirs.classes], theirs.confidence)
        result.titles = "This model", "The other"
    elif stored.run and not stored.exported and _is_audit_of(stored.run, labelled):
        from keras_cbp.reports import report

        report.replace_evidence(stored.run / "report.html", result, accuracy)
    return result


def _with_labels(model: Stored, labelled: Any) -> tuple[list[Item], dict[str, int]]:
    items, classes = list(items_in(labelled, model, "labelled set")), model.classes
    place = labelled if inputs.is_path(labelled) else "the data"
    index = {label: answers.index(label, classes) for label in {item.label for item in items}}
    known = [item for item in items if index[item.label] != answers.UNKNOWN]
    strangers = sorted(label for label in index if label and index[label] == answers.UNKNOWN)
    is_folder = isinstance(place, str | Path) and Path(place).is_dir()
    for name in strangers:
        # Leaving out the rows with a typing error would bend the score.
        is_meant = model.description["chosen_classes"] and not answers.mistyped(name, classes)
        if not (known and (is_folder or is_meant)):
            raise InputError(
                f"'{name}' in {place} is not a class of this model. {suggest(name, classes.names)} "
                f"Write '{answers.NONE}' for an image of none of them."
            )
    if not known:
        raise InputError(
            f"{place} has no labels. Fill in its label column, or put the images in one folder "
            f"per class. {suggest('', classes.names)}"
        )
    only, labels = known[0].label or "", {item.name: item.label for item in items}
    if not is_folder and only.isdecimal() and misreadings.is_placeholder(labels):
        raise InputError(f"Every image in {place} has the label {only}, which is a placeholder.")
    if len(known) < len(items):
        why = f"of other classes ({', '.join(strangers[:5])})" if strangers else "without a label"
        progress.say(f"Left out {len(items) - len(known)} images {why}.")
    return known, {item.name: index[item.label] for item in known}


def _classify(
    model: Stored, items: Iterable[Item], precision: str | None, with_baseline: bool
) -> tuple[dict[str, int], list[Guesses]]:
    """The row of each image that may be scored, and the guesses of the model and its baseline."""
    seen = evidence.trained_on(model.run, model.frame) if model.run else set()
    if model.exported and not model.run:
        progress.say("Its run was not found, so make sure that it was not trained on these images.")
    classifier = Classifier(model, precision, with_baseline, seen)
    names, parts = [], []
    for batch, outputs in classifier.stream(items):
        names += [item.name for item in batch]
        parts.append(map(Guesses.of, outputs))
    trained = f"{len(classifier.left_out)} images that {model.run} was trained on"
    if not names:
        raise InputError(
            f"These are {trained}, so they say nothing of its accuracy. Give others, such as "
            "those in its audit.csv."
            if classifier.left_out
            else "None of these images can be read."
        )
    if classifier.left_out:
        progress.say(f"Left out {trained}.")
    rows = {name: row for row, name in enumerate(names)}
    return rows, [Guesses.joined(each) for each in zip(*parts, strict=True)]


def _is_audit_of(run: Path, labelled: Any) -> bool:
    return (
        isinstance(labelled, str | Path) and Path(labelled).resolve() == run.resolve() / "audit.csv"
    )
