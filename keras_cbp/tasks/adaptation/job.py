"""An adaptation run from start to end."""

from dataclasses import replace
from typing import Any

from keras_cbp import progress
from keras_cbp.data import cache
from keras_cbp.errors import InputError
from keras_cbp.runs import contents
from keras_cbp.runs.folder import Inputs, RunFolder
from keras_cbp.runs.outputs import Result
from keras_cbp.runs.sharing import SweepState
from keras_cbp.settings.adaptation import AdaptationRecipe
from keras_cbp.settings.recipe import Train
from keras_cbp.tasks.adaptation import data as reading


def fit(recipe: AdaptationRecipe, folder: RunFolder, shared: SweepState) -> Result | None:
    listed = reading.survey(recipe, folder.earlier_labels)
    # Keras takes seconds to load, so that waits until the folders have been accepted.
    from keras_cbp.backbones import presets
    from keras_cbp.engine import devices
    from keras_cbp.runs import curves
    from keras_cbp.runs.features import FrozenBackbone
    from keras_cbp.tasks.adaptation import concluding, examples, lessons, solved

    devices.announce()
    data = reading.load(recipe, listed)
    inputs = replace(inputs_of(data), weights=presets.weights_stamp(recipe.backbone))
    frozen = None
    if recipe.backbone.frozen:
        frozen = FrozenBackbone(recipe.backbone, data.frame, folder.earlier_precision)
        inputs = replace(inputs, precision=frozen.kind.precision)
    if taught := lessons.of(data) if data.teacher else None:
        inputs = replace(inputs, teacher=taught.stamp)
    _begin(folder, data, inputs)
    texts = None if recipe.trains else solved.name_embeddings(recipe, data)
    rows = examples.of(data, frozen)
    if recipe.trains:
        from keras_cbp.tasks.adaptation.trained import Training

        learned = Training(recipe, data, rows, frozen, folder, shared, inputs, taught).learn()
    else:
        if unused := [key for key in ("steps", "batch_size") if _is_changed(recipe.train, key)]:
            progress.say(f"The solver trains no network, so train.{unused[0]} has no effect.")
        learned = solved.learn(recipe, data, rows, solved.problem(recipe, data, rows, texts))
        curves.log(folder, learned["model"].history, shared.hparams)
    if not learned:
        return None
    return concluding.conclude(recipe, folder, data, rows, frozen, learned, taught)


def _is_changed(train: Train, key: str) -> bool:
    return getattr(train, key) != Train.model_fields[key].default


def inputs_of(data: reading.Data) -> Inputs:
    def labelled(domain: Any) -> str:
        return domain.fingerprint + cache.digest(domain.labels.tobytes()) if domain else ""

    carried = labelled(data.earlier.labelled) if data.earlier else ""
    return Inputs(
        cache.digest(
            f"{labelled(data.source)}{carried}{data.target.fingerprint}{data.known.names}"
        ),
        labels=cache.digest(f"{labelled(data.labelled)}{data.classes.names}") * bool(data.labelled),
        scoring=cache.digest(labelled(data.test)),
        names=cache.digest(f"{data.target.names}{sorted(data.skipped)}"),
    )


def _begin(folder: RunFolder, data: reading.Data, inputs: Inputs) -> None:
    """The run's recipe comes to name all the labels that it has been given, in one file."""
    from keras_cbp.tasks.adaptation import asking, labels

    if data.labelled:
        if folder.earlier_labels and data.labelled.skipped:
            path, reason = next(iter(data.labelled.skipped.items()))
            raise InputError(f"The labelled image {path} cannot be read: {reason}.")
        learned = [str(folder.path.absolute() / contents.LEARNED_LABELS)]
        added = data.classes.names[len(data.known) :]
        folder.recipe = folder.recipe.model_copy(update={"labels": learned, "new_classes": added})
    elif (answered := folder.path / contents.ANSWERS).exists():
        progress.say(f"To learn from the answers given on the page, add --labels {answered}.")
    folder.begin(inputs)
    if data.labelled:
        names, rows = labels.names_of(data.labelled.labels, data.classes), range(len(data.labelled))
        asking.write_table(
            folder / contents.LEARNED_LABELS, folder.path, data.labelled, rows, names
        )
