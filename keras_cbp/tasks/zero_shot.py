"""`task: zero_shot`: a classifier that also knows classes by their attributes alone."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp import progress, storage
from keras_cbp.data import cache
from keras_cbp.data.batching.pairing import pair
from keras_cbp.data.reading import attributes, domains
from keras_cbp.data.reading.attributes import Benchmark
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.domains import Domain
from keras_cbp.data.reading.images import Selection
from keras_cbp.deploy import saving
from keras_cbp.engine import devices
from keras_cbp.errors import InputError, suggest
from keras_cbp.methods.catalogue import method_class
from keras_cbp.reports import scores
from keras_cbp.runs import outcomes
from keras_cbp.runs.features import FrozenBackbone
from keras_cbp.runs.folder import RunFolder
from keras_cbp.runs.training import Workshop, train
from keras_cbp.settings.augmentation import Frame
from keras_cbp.settings.recipe import Recipe

_HELD_OUT = 5  # One in five images of each seen class, as in xlsa17.


def fit(recipe: Recipe, folder: RunFolder, workshop: Workshop) -> dict[str, Any]:
    frame, frozen = None, None
    if attributes.is_xlsa17(Path(recipe.source[0])):
        data = attributes.read_xlsa17(Path(recipe.source[0]))
    else:
        frame = recipe.augment.frame((recipe.backbone.size,) * 2)
        data, frozen = _own_data(recipe, frame), FrozenBackbone(recipe.backbone, frame)
    names, test = data.classes.names, data.test
    unseen = sorted(set(range(len(names))) - set(data.train.labels.tolist()))
    if not unseen:
        raise InputError(
            "Every class has images, so none is unseen. Add attributes for others, or set 'unseen'."
        )
    progress.say(
        f"{len(data.train)} images of {len(names) - len(unseen)} seen classes; "
        f"{len(unseen)} unseen classes."
    )
    known = data.train.labels.tobytes() + data.attributes.tobytes()
    folder.begin(
        cache.digest(f"{data.train.fingerprint}{test.fingerprint}{names}{cache.digest(known)}")
    )
    source, tested = (
        frozen.features(each) if frozen else each.images for each in (data.train, test)
    )
    width = source[np.zeros(1, int)].shape[1]

    def build() -> Any:
        method = method_class("zero_shot", recipe.method_name)
        return method(width, data.attributes, unseen, **recipe.method.model_dump())

    settings = recipe.train
    batches = pair(
        (source, data.train.labels),
        None,
        settings.batch_size,
        settings.seed,
        None,
        settings.balanced,
    )
    curve = outcomes.accuracy_curve(tested, test.labels)
    trained = train(build, batches, recipe, folder, workshop, curve)
    if not devices.is_first_host():
        return {}

    guesses = outcomes.guess(trained.game, tested)
    outcomes.record(folder, test.names, guesses, names)
    storage.write_json(folder / "history.json", {"model": trained.history})
    if recipe.outputs.model:
        model = trained.game.classifier()
        if frozen and frame:
            model = saving.with_preprocessing(model, frozen.model, frame, recipe.backbone.size)
        saving.save_model(model, folder / "model.keras")
    unseen_names = [names[index] for index in unseen]
    saving.describe_classifier(
        folder / "model.json",
        data.classes,
        frame,
        recipe.backbone,
        task="zero_shot",
        unseen=unseen_names,
    )
    by_class = scores.per_class(guesses.classes, test.labels, names)
    metrics = scores.zero_shot(by_class, unseen_names) | {
        "target_accuracy": scores.accuracy(guesses.classes, test.labels),
        "source_only_accuracy": None,
        "class_accuracy": by_class,
        "source_images": len(data.train),
        "scored_images": int(np.sum(test.labels >= 0)),
        "skipped_images": outcomes.write_skipped(folder, (data.train, test)),
        "seconds_per_step": trained.seconds_per_step,
    }
    if recipe.outputs.report:
        from keras_cbp.reports import report

        shown = test if frozen else None
        report.of_classifier(
            folder,
            recipe,
            metrics,
            names,
            shown,
            {"model": guesses},
            test.labels,
            {"model": guesses.classes},
        )
    return metrics


def _own_data(recipe: Recipe, frame: Frame) -> Benchmark:
    if not recipe.attributes:
        raise InputError(
            "Give the classes' attributes with --set attributes=FILE.csv, "
            "or an xlsa17 folder as the source."
        )
    described, table = attributes.read_attributes(Path(recipe.attributes))
    listings, pictured = domains.list_source(recipe.source, recipe.classes)
    for name in pictured.names:
        if described.index(name) < 0:
            raise InputError(
                f"The class '{name}' has images, but no attributes in {recipe.attributes}."
            )
    classes = Classes(described.names, pictured.aliases)
    source = domains.load_source(listings, pictured, frame)
    source.labels = np.array([classes.index(name) for name in pictured.names], "int32")[
        source.labels
    ]

    random = np.random.default_rng(recipe.train.seed)
    withheld = np.isin(source.labels, _unseen(recipe, classes, np.unique(source.labels), random))
    if specs := recipe.test or recipe.target:
        test = domains.load_target(
            [domains.list_images(spec, "target", classes) for spec in specs], classes, frame
        )
    else:
        for label in np.unique(source.labels[~withheld]):
            members = random.permutation(np.flatnonzero(source.labels == label))
            withheld[members[: len(members) // _HELD_OUT]] = True
        if not withheld.any():
            raise InputError("There are too few images to hold any out. Give a --target.")
        test = _part(source, withheld)
    return Benchmark(classes, table, _part(source, ~withheld), test)


def _unseen(
    recipe: Recipe, classes: Classes, pictured: np.ndarray, random: np.random.Generator
) -> list[int]:
    """The classes whose images are kept out of training: those named, or a number drawn by seed."""
    if isinstance(recipe.unseen, int):
        chosen = random.permutation(pictured)[: recipe.unseen].tolist()
    else:
        for name in (name for name in recipe.unseen if classes.index(name) < 0):
            raise InputError(
                f"'unseen' names '{name}', which is no class. {suggest(name, classes.names)}"
            )
        chosen = [classes.index(name) for name in recipe.unseen]
    if len(set(pictured.tolist()) - set(chosen)) < 2:
        raise InputError("'unseen' must leave at least two classes with images.")
    return chosen


def _part(domain: Domain, mask: np.ndarray) -> Domain:
    rows = np.flatnonzero(mask)
    return replace(
        domain,
        images=Selection([domain.images], rows),
        names=[domain.names[row] for row in rows],
        digests=[domain.digests[row] for row in rows],
        labels=domain.labels[rows],
    )
