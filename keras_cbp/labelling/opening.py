"""A finished run, read again. All that would stop its update is refused before anyone labels."""

from dataclasses import dataclass
from pathlib import Path

from keras_cbp import storage
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.domains import Domain
from keras_cbp.deploy import stored
from keras_cbp.errors import InputError
from keras_cbp.labelling import sheets
from keras_cbp.runs import contents, folder
from keras_cbp.settings.adaptation import AdaptationRecipe
from keras_cbp.tasks.adaptation import data as reading
from keras_cbp.tasks.adaptation import job, labels


@dataclass
class Opened:
    run: Path
    recipe: AdaptationRecipe
    # Its labels and classes include the answers that are already on disk.
    data: reading.Data
    # How many of those the run's model has not learned from.
    unlearned: int
    # The target's own classes that the recipe leaves out.
    unchosen: Classes
    precision: str | None  # Of its frozen features.


def recipe_of(run: Path) -> AdaptationRecipe:
    """Keras is not needed yet, so a backend can still be chosen."""
    task = stored.describe(run)["task"]
    recipe = folder.stored_recipe(run) if task == "adaptation" else None
    if not isinstance(recipe, AdaptationRecipe):
        raise InputError(f"{run} is a run of the task {task}. Only adaptation learns from labels.")
    if recipe.teacher:
        raise InputError(
            f"{run} is a student. Label its teacher, {recipe.teacher}, and shrink that again."
        )
    if not (run / "metrics.json").exists():
        raise InputError(f"{run} is not finished. Run its fit command again to resume it.")
    return recipe


def answers_in(run: Path) -> dict[str, str]:
    rows = sheets.read(run / contents.ANSWERS).items()
    return {path: row["label"] for path, row in rows if row.get("label")}


def with_answers(recipe: AdaptationRecipe, run: Path) -> AdaptationRecipe:
    """The stored recipe names its labels by where the run once was, so those are replaced."""
    names = sorted(set(answers_in(run).values()))
    files = [str(run.absolute() / contents.ANSWERS)] if names else []
    return recipe.model_copy(update={"labels": files, "new_classes": recipe.new_classes + names})


def open_run(run: Path) -> Opened:
    recipe, record = recipe_of(run), storage.read_versioned(run / "run.json")
    earlier = run / contents.LEARNED_LABELS if record.get("labels") else None
    if earlier and not earlier.exists():
        raise InputError(f"{earlier}, with the labels that the run has learned from, is gone.")
    listed = reading.survey(with_answers(recipe, run), earlier)
    data = reading.load(recipe, listed)
    _require_unchanged(run, record, recipe, data)
    learned = labels.load(listed.labels[:1], data.classes, data.frame) if earlier else None
    names = (name for each in listed.target for name in each.labels.values())
    unchosen = Classes.found(n for n in names if data.classes.aliases and data.classes.index(n) < 0)
    unlearned = _unlearned(run, data.labelled, learned)
    return Opened(run, recipe, data, unlearned, unchosen, folder.precision_in(record))


def _require_unchanged(
    run: Path, record: dict, recipe: AdaptationRecipe, data: reading.Data
) -> None:
    from keras_cbp.backbones import presets

    anew = f"Fit it anew with --overwrite, which keeps {contents.ANSWERS} and the audit."
    if job.inputs_of(data).data != record["data"]:
        what = f"Images, or the labels of {data.earlier.run}," if data.earlier else "Images"
        raise InputError(f"{what} have changed, come or gone since {run} was made. {anew}")
    if "weights" in record and record["weights"] != presets.weights_stamp(recipe.backbone):
        raise InputError(f"The backbone's weights have changed since {run} was made. {anew}")
    for path, reason in data.labelled.skipped.items() if data.labelled else ():
        raise InputError(f"The labelled image {path} cannot be read: {reason}.")


def _unlearned(run: Path, labelled: Domain | None, learned: Domain | None) -> int:
    if not (labelled and learned):
        return len(labelled or ())
    known = dict(zip(learned.digests, learned.labels, strict=True))
    for name, digest, label in zip(labelled.names, labelled.digests, labelled.labels, strict=True):
        # Either may be the correction, and the update would silently undo one of them.
        if known.get(digest, label) != label:
            answers = run / contents.ANSWERS
            raise InputError(
                f"{answers} gives {name} another label than the run has learned. If the run is "
                f'right, delete that row. If not: keras-cbp fit --labels "{answers}" --out "{run}"'
            )
    return len(labelled) - len(learned)
