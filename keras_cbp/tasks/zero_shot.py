"""`task: zero_shot`: a classifier that also knows classes by their attributes alone."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp import progress
from keras_cbp.backbones import text
from keras_cbp.data import cache
from keras_cbp.data.batching.pairing import pair
from keras_cbp.data.reading import attributes, domains
from keras_cbp.data.reading.attributes import Benchmark
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.domains import Domain
from keras_cbp.data.reading.images import Selection
from keras_cbp.deploy import evidence, saving
from keras_cbp.deploy.predictions import Predictions
from keras_cbp.engine import devices
from keras_cbp.errors import InputError, suggest
from keras_cbp.methods.catalogue import method_class
from keras_cbp.reports import scores
from keras_cbp.runs import inspecting
from keras_cbp.runs.features import FrozenBackbone
from keras_cbp.runs.folder import Inputs, RunFolder
from keras_cbp.runs.outputs import Result
from keras_cbp.runs.sharing import SweepState
from keras_cbp.runs.training import train
from keras_cbp.settings.zero_shot import ZeroShotRecipe
from keras_cbp.solvers.names import texts

_HELD_OUT = 5  # One in five images of each seen class, as in xlsa17.


def fit(recipe: ZeroShotRecipe, folder: RunFolder, shared: SweepState) -> Result | None:
    devices.announce()
    data, frozen = _read(recipe, folder.earlier_precision)
    names, unseen, seen = data.classes.names, _without_images(data), data.train
    trained_on = set(evidence.digests(seen))
    is_new = [digest not in trained_on for digest in evidence.digests(data.test)]
    test = replace(data.test, labels=np.where(is_new, data.test.labels, -1))
    progress.say(
        f"{len(seen)} images of {len(names) - len(unseen)} seen classes; {len(unseen)} unseen."
    )
    if not all(is_new):
        progress.say(f"{is_new.count(False)} test images are trained on, so they are not scored.")
    known = cache.digest(seen.labels.tobytes() + data.attributes.tobytes())
    folder.begin(
        Inputs(
            cache.digest(f"{seen.fingerprint}{test.fingerprint}{names}{known}"),
            frozen.weights if frozen else "",
            scoring=cache.digest(test.labels.tobytes()),
            names=cache.digest(str(test.names)),
            precision=frozen.kind.precision if frozen else None,
        )
    )
    source, tested = (frozen.features(each) if frozen else each.images for each in (seen, test))
    settings = recipe.train
    batches = pair(
        (source, seen.labels), None, settings.batch_size, settings.seed, None, settings.balanced
    )
    curve = inspecting.accuracy_curve(tested, test.labels)
    game, history = train(lambda: _method(recipe, data, frozen), batches, folder, shared, curve)
    if not devices.is_first_host():
        return None

    guesses = inspecting.guess(game, tested)
    Predictions.by_path(test.names, guesses, names, None).write(folder / "predictions.csv")
    unseen_names = [names[index] for index in unseen]
    by_class = scores.per_class(guesses.classes, test.labels, names)
    metrics = scores.zero_shot(by_class, unseen_names) | {
        "target_accuracy": scores.accuracy(guesses.classes, test.labels),
        "source_only_accuracy": None,
        "class_accuracy": by_class,
        "source_images": len(seen),
        "scored_images": int(np.sum(test.labels >= 0)),
    }

    def model() -> Any:
        if not frozen:
            return game.classifier()
        size = (recipe.backbone.size,) * 2
        return saving.with_preprocessing(game.classifier(), frozen.model, recipe.frame, size)

    def report() -> dict[str, Any]:
        from keras_cbp.reports import sections

        return {
            **sections.figures(metrics),
            **sections.by_class(names, {"model": guesses}, {"model": guesses}, test.labels),
            **(sections.galleries(test, names, guesses, {}) if frozen else {}),
        }

    frame = recipe.frame if frozen else None
    description = saving.description(data.classes, frame, recipe.backbone.effective_precision)
    return Result(
        description | {"unseen": unseen_names, "features": frozen and asdict(frozen.kind)},
        metrics,
        {"model": model},
        {"model": history},
        report,
        seen.skipped | test.skipped,
        trained_on,
    )


def untrained(recipe: ZeroShotRecipe) -> Any:
    """The recipe's method, which takes feature vectors."""
    return _method(recipe, *_read(recipe))


def _method(recipe: ZeroShotRecipe, data: Benchmark, frozen: FrozenBackbone | None) -> Any:
    width = frozen.width if frozen else data.train.images[np.zeros(1, int)].shape[1]
    method = recipe.own_method or method_class("zero_shot", recipe.method_name)
    return method(width, data.attributes, _without_images(data), **recipe.method.model_dump())


def _without_images(data: Benchmark) -> list[int]:
    if unseen := sorted(set(range(len(data.classes))) - set(data.train.labels.tolist())):
        return unseen
    raise InputError(
        "Every class has images, so none is unseen. Add attributes for others, or name them in "
        "'new_classes', or set 'unseen'."
    )


def _read(
    recipe: ZeroShotRecipe, precision: str | None = None
) -> tuple[Benchmark, FrozenBackbone | None]:
    """An xlsa17 folder holds features already."""
    if attributes.is_xlsa17(Path(recipe.source[0])):
        return attributes.read_xlsa17(Path(recipe.source[0])), None
    return _own_data(recipe), FrozenBackbone(recipe.backbone, recipe.frame, precision)


def _own_data(recipe: ZeroShotRecipe) -> Benchmark:
    frame = recipe.frame
    listings, pictured = domains.list_source(recipe.source, recipe.classes)
    described, table = _attributes(recipe, pictured)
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


def _attributes(recipe: ZeroShotRecipe, pictured: Classes) -> tuple[Classes, np.ndarray]:
    """Those of the file, or else the backbone's embeddings of the class names."""
    if not recipe.attributes:
        if not text.has_text(recipe.backbone):
            raise InputError(
                "Give the classes' attributes with --set attributes=FILE.csv, or a backbone that "
                "reads class names, as the recipe zero_shot_names has, or an xlsa17 folder as the "
                "source."
            )
        named = pictured.extended(recipe.new_classes)
        return named, text.embed(recipe.backbone, texts(named.names))
    described, table = attributes.read_attributes(Path(recipe.attributes))
    for name in (name for name in pictured.names if described.index(name) < 0):
        raise InputError(
            f"The class '{name}' has images, but no attributes in {recipe.attributes}."
        )
    return described, table


def _unseen(
    recipe: ZeroShotRecipe, classes: Classes, pictured: np.ndarray, random: np.random.Generator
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
