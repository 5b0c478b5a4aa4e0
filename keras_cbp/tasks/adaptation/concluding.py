"""From what was learned to the evidence that a run leaves."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from keras_cbp import progress, storage
from keras_cbp.data import answers
from keras_cbp.data.reading import tables
from keras_cbp.deploy import evidence, heads, saving
from keras_cbp.deploy.predictions import UNFAMILIAR, UNSURE, Predictions
from keras_cbp.reports import scores
from keras_cbp.reports.scoring import Evaluation
from keras_cbp.runs import contents
from keras_cbp.runs.features import FrozenBackbone
from keras_cbp.runs.folder import RunFolder
from keras_cbp.runs.outputs import Result
from keras_cbp.settings.adaptation import AdaptationRecipe
from keras_cbp.solvers.vectors import sample
from keras_cbp.tasks.adaptation import asking, drift, kept, labels, teacher
from keras_cbp.tasks.adaptation.data import Data
from keras_cbp.tasks.adaptation.examples import Examples
from keras_cbp.tasks.adaptation.learned import EMBEDDED, Learned
from keras_cbp.tasks.adaptation.lessons import Lessons


def conclude(
    recipe: AdaptationRecipe,
    folder: RunFolder,
    data: Data,
    examples: Examples,
    frozen: FrozenBackbone | None,
    learned: dict[str, Learned],
    lessons: Lessons | None = None,
) -> Result:
    model, names = learned["model"], data.classes.names
    Predictions.by_path(data.target.names, model.guesses, names, model.flags).write(
        folder / "predictions.csv"
    )
    guessed = [(data.target_digests, model.guesses)]
    guessed += [] if data.test is data.target else [(evidence.digests(data.test), model.tested)]
    teacher.keep_guesses(folder / teacher.GUESSES, guessed)
    audit = _share_audit(folder, data, lessons) if lessons else _ask(folder, data, model)
    shown = data.source.labels[sample(len(data.source), EMBEDDED)] if data.source else np.zeros(0)
    with storage.atomic(folder / "embeddings.npz") as file:
        embedded = {role: each.embedded for role, each in learned.items()}
        np.savez(file, allow_pickle=False, source_labels=shown, **embedded)
    if frozen and recipe.outputs.model:
        source = (examples.source, data.source.labels) if data.source else None
        kept.write(
            folder / kept.FILE,
            data.classes,
            frozen.kind.name,
            source,
            examples.labelled,
            examples.target,
        )
        heads.write(folder / heads.FILE, {role: each.head for role, each in learned.items()})
    metrics = _metrics(data, examples, model, learned.get("baseline"))
    moved = drift.measure(data.earlier, examples.target) if data.earlier else None
    if moved:
        metrics |= _record_drift(folder, data, model, moved)
    notes = [moved.describe(model.guesses)] if moved else []
    if lessons:
        metrics |= lessons.metrics(model.guesses, data.test.labels)
        notes = lessons.describe(metrics)
        progress.say("\n".join(notes))

    def whole(role: str) -> Any:
        classifier = learned[role].classifier()
        if frozen and role == "baseline":
            return classifier  # It reads the features of the backbone in `model.keras`.
        size = (recipe.backbone.size,) * 2
        return saving.with_preprocessing(classifier, frozen and frozen.model, data.frame, size)

    def predict(images: np.ndarray) -> np.ndarray:
        assert model.probabilities
        return model.probabilities(frozen.of_images(images) if frozen else images)

    def report() -> dict[str, Any]:
        from keras_cbp.reports import sections

        others = {"source only": learned["baseline"].guesses} if "baseline" in learned else {}
        others |= {"the earlier model": moved.guesses} if moved and moved.guesses else {}
        others |= {"the teacher": lessons.guesses} if lessons else {}
        guesses = {role: each.guesses for role, each in learned.items()}
        tested = {role: each.tested for role, each in learned.items()}
        return {
            "notes": notes,
            "stages": model.stages,
            **_evidence(data, learned, audit, lessons),
            **sections.figures(metrics),
            **sections.by_class(names, guesses, tested, data.test.labels),
            **sections.embeddings(embedded, len(shown)),
            **sections.heatmaps(data.target, names, model.guesses, model.flags, predict),
            **sections.galleries(data.target, names, model.guesses, others, model.flags),
        }

    description = saving.description(data.classes, data.frame, recipe.backbone.effective_precision)
    return Result(
        description
        | {
            "flags": model.flags,
            "features": frozen and asdict(frozen.kind),
            "teacher": recipe.teacher,
        },
        metrics,
        {role: partial(whole, role) for role in learned},
        {role: each.history for role, each in learned.items()},
        report,
        data.skipped,
        data.trained_on,
    )


def _ask(folder: RunFolder, data: Data, model: Learned) -> asking.Audit:
    audit = asking.audit(folder.path, data)
    if not contents.is_filled_in(folder.path / contents.AUDIT):
        asking.write_table(folder / contents.AUDIT, folder.path, data.target, audit.rows)
    # Only the first of an image's copies is asked for.
    excluded = np.ones(len(data.target), bool)
    excluded[np.unique(data.target_digests, return_index=True)[1]] = False
    assert model.choose
    rows = model.choose(asking.TO_LABEL, excluded | audit.mask(data))
    asking.write_table(folder / "to_label.csv", folder.path, data.target, rows)
    return audit


def _share_audit(folder: RunFolder, data: Data, lessons: Lessons) -> asking.Audit:
    """A student has its teacher's audit, and asks for no labels: those go to the teacher."""
    if contents.is_filled_in(folder.path / contents.AUDIT):
        return asking.audit(folder.path, data)
    audit = lessons.audit
    names = labels.names_of(audit.labels, data.classes)
    given = [
        name * (label != answers.UNKNOWN)
        for name, label in zip(names, audit.labels.tolist(), strict=True)
    ]
    asking.write_table(folder / contents.AUDIT, folder.path, data.target, audit.rows, given)
    return audit


def _evidence(
    data: Data, learned: dict[str, Learned], audit: asking.Audit, lessons: Lessons | None
) -> dict[str, Any]:
    """By the audit if the user has begun it, and otherwise by the labels that came for scoring."""
    is_audit = bool((audit.labels >= 0).any())
    labels = audit.labels if is_audit else data.test.labels
    known = np.flatnonzero(labels != answers.UNKNOWN)
    if not (labels >= 0).any():
        return {}
    model, *baseline = (
        each.guesses[audit.rows[known]] if is_audit else each.tested[known]
        for _, each in sorted(learned.items(), reverse=True)
    )
    found = Evaluation(data.classes.names, labels[known], model, next(iter(baseline), None))
    found.flags = learned["model"].flags
    if lessons and (theirs := lessons.guesses[audit.rows] if is_audit else lessons.tested):
        found.other, found.titles = theirs[known], ("The student", "Its teacher")
    return {"evidence": found, "is_audit": is_audit}


def _record_drift(
    folder: RunFolder, data: Data, model: Learned, moved: drift.Drift
) -> dict[str, Any]:
    progress.say(moved.describe(model.guesses))
    if moved.guesses is None:
        return {"drift": moved.from_earlier}
    names, changed = data.classes.names, moved.changed(model.guesses)
    rows = (
        (
            data.target.names[row],
            names[moved.guesses.classes[row]],
            names[model.guesses.classes[row]],
        )
        for row in changed
    )
    tables.write_rows(folder / "changed.csv", ("path", "earlier", "prediction"), sorted(rows))
    return {"drift": moved.from_earlier, "changed_predictions": len(changed)}


def _metrics(
    data: Data, examples: Examples, model: Learned, baseline: Learned | None
) -> dict[str, Any]:
    labels, names = data.test.labels, data.classes.names
    by_class = scores.per_class(model.tested.classes, labels, names)
    before = scores.per_class(baseline.tested.classes, labels, names) if baseline else {}
    unadapted = baseline.guesses.classes if baseline else None
    flags = model.guesses.flags(model.flags)
    return {
        "target_accuracy": scores.accuracy(model.tested.classes, labels),
        "source_only_accuracy": baseline and scores.accuracy(baseline.tested.classes, labels),
        "mean_class_accuracy": scores.mean(by_class.values()),
        "source_only_mean_class_accuracy": scores.mean(before.values()),
        "class_accuracy": by_class,
        "collapse": scores.collapse(model.guesses.classes, unadapted, len(names)),
        "mean_confidence": float(100 * model.guesses.confidence.mean()),
        "unsure_images": int(np.sum(flags == UNSURE)),
        "unfamiliar_images": int(np.sum(flags == UNFAMILIAR)),
        "source_images": len(data.source or ()),
        "target_images": len(data.target),
        "labelled_images": len(examples.labelled or ()),
        "scored_images": int(np.sum(labels >= 0)),
        **model.facts,
    }
