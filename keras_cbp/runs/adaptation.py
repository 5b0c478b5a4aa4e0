"""The main job: a labelled source and an unlabelled target, to a classifier and its evidence."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from keras_cbp import progress, storage
from keras_cbp.backbones import loading, small
from keras_cbp.data import cache, domains
from keras_cbp.data.classes import Classes
from keras_cbp.data.domains import Domain
from keras_cbp.data.images import Rows
from keras_cbp.data.pairing import pair
from keras_cbp.errors import InputError, suggest
from keras_cbp.methods.catalogue import method_class
from keras_cbp.runs import devices, outcomes, saving, scores
from keras_cbp.runs.batches import sample
from keras_cbp.runs.features import FrozenBackbone
from keras_cbp.runs.folder import RunFolder
from keras_cbp.runs.training import Trained, Workshop, train
from keras_cbp.settings import methods
from keras_cbp.settings.augmentation import Augmentation, Frame
from keras_cbp.settings.game import GameSettings
from keras_cbp.settings.recipe import Recipe, for_backbone

_EMBEDDED = 250  # images per domain in the t-SNE


@dataclass
class Data:
    classes: Classes
    frame: Frame
    source: Domain
    target: Domain
    test: Domain  # The target itself, unless the data set has a test split.


def fit(recipe: Recipe, folder: RunFolder, workshop: Workshop) -> dict[str, Any]:
    data = load_data(recipe)
    method = _fitted_to(data, recipe)
    frozen = FrozenBackbone(recipe.backbone, data.frame) if recipe.backbone.frozen else None
    # The target's labels are no part of the run's identity: they never touch the result.
    source_key = data.source.fingerprint + cache.digest(data.source.labels.tobytes())
    folder.begin(cache.digest(f"{source_key}{data.target.fingerprint}{data.classes.names}"))
    skipped = outcomes.write_skipped(folder, (data.source, data.target, data.test))

    def rows_of(domain: Domain) -> Rows:
        return frozen.features(domain) if frozen else domain.images

    source, target = rows_of(data.source), rows_of(data.target)
    test = target if data.test is data.target else rows_of(data.test)

    def trained(name: str, settings: GameSettings, baseline_key: str | None = None) -> Trained:
        def build() -> Any:
            extractor = (
                small.residual_adapter(frozen.width)
                if frozen
                else loading.trainable_backbone(recipe.backbone)
            )
            return method_class("adaptation", name)(
                extractor, len(data.classes), **settings.model_dump()
            )

        batches = pair(
            (source, data.source.labels),
            None if baseline_key else target,
            recipe.train.batch_size,
            recipe.train.seed,
            Augmentation() if frozen else recipe.augment,
            recipe.train.balanced,
        )
        curve = outcomes.accuracy_curve(test, data.test.labels)
        return train(build, batches, recipe, folder, workshop, curve, baseline_key)

    models: dict[str, Trained] = {}
    guesses, tested, embeddings = {}, {}, {}
    shown = sample(len(data.source), _EMBEDDED), sample(len(data.target), _EMBEDDED)
    plan: dict[str, tuple] = {"model": (recipe.method_name, method)}
    if recipe.train.baseline:
        settings = for_backbone(methods.SourceOnly(seed=recipe.train.seed), recipe.backbone)
        key = repr(
            (source_key, data.test.fingerprint, recipe.backbone, recipe.augment, recipe.train)
        )
        plan = {"baseline": ("source_only", settings, key)} | plan
    for role, arguments in plan.items():
        models[role] = trained(*arguments)
        if not devices.is_first_host():
            continue
        # At once, because a sweep may reuse this very model for the next role.
        game = models[role].game
        guesses[role] = outcomes.guess(game, target)
        tested[role] = (guesses[role] if test is target else outcomes.guess(game, test)).classes
        embeddings[role] = np.concatenate(
            [outcomes.embed(game, *each) for each in zip((source, target), shown, strict=True)]
        )
        if recipe.outputs.model:
            backbone = frozen.model if frozen else None
            whole = saving.with_preprocessing(
                game.classifier(), backbone, data.frame, recipe.backbone.size
            )
            saving.save_model(whole, folder / f"{role}.keras")
    if not devices.is_first_host():
        return {}

    names = data.classes.names
    saving.describe_classifier(folder / "model.json", data.classes, data.frame, recipe.backbone)
    outcomes.record(folder, data.target.names, guesses["model"], names)
    outcomes.write_audit(folder, data.target)
    storage.write_json(
        folder / "history.json", {role: each.history for role, each in models.items()}
    )
    with storage.atomic(folder / "embeddings.npz") as partial:
        np.savez(
            partial, allow_pickle=False, source_labels=data.source.labels[shown[0]], **embeddings
        )
    baseline = guesses["baseline"].classes if "baseline" in guesses else None
    by_class = {
        role: scores.per_class(each, data.test.labels, names) for role, each in tested.items()
    }
    metrics = {
        "target_accuracy": scores.accuracy(tested["model"], data.test.labels),
        "source_only_accuracy": None
        if baseline is None
        else scores.accuracy(tested["baseline"], data.test.labels),
        "mean_class_accuracy": scores.mean(by_class["model"].values()),
        "source_only_mean_class_accuracy": scores.mean(by_class.get("baseline", {}).values()),
        "class_accuracy": by_class["model"],
        "collapse": scores.collapse(guesses["model"].classes, baseline, len(names)),
        "source_images": len(data.source),
        "target_images": len(data.target),
        "scored_images": int(np.sum(data.test.labels >= 0)),
        "skipped_images": skipped,
        "seconds_per_step": models["model"].seconds_per_step,
    }
    if recipe.outputs.report:
        from keras_cbp.runs import report

        report.of_classifier(
            folder, recipe, metrics, names, data.target, guesses, data.test.labels, tested
        )
    return metrics


def _fitted_to(data: Data, recipe: Recipe) -> GameSettings:
    """The method's settings, with those that depend on the data."""
    method: Any = recipe.method
    changes: dict[str, Any] = {}
    if method.vote_weight:
        # Rounded up, so that similar data sets share a compiled program.
        needed = math.ceil(max(len(data.source), len(data.target)) / 1024) * 1024
        changes["vote_memory"] = min(method.vote_memory, needed)
    if recipe.target_shares:
        changes["target_shares"] = shares = [0.0] * len(data.classes)
        for name, share in recipe.target_shares.items():
            if (index := data.classes.index(name)) < 0:
                hint = suggest(name, data.classes.names)
                raise InputError(f"'target_shares' names '{name}', which is no class. {hint}")
            shares[index] += share
        named = set(map(data.classes.index, recipe.target_shares))
        for index in sorted(set(range(len(shares))) - named):
            raise InputError(
                f"'target_shares' lacks '{data.classes.names[index]}'. Give 0 if it is absent."
            )
    return method.model_copy(update=changes)


def load_data(recipe: Recipe) -> Data:
    frame = recipe.augment.frame((recipe.backbone.size,) * 2)
    listings, classes = domains.list_source(recipe.source, recipe.classes)
    targets = [domains.list_images(spec, "target", classes) for spec in recipe.target]
    splits = [f"{each.spec}:test" for each in targets if each.arrays and each.arrays.has_test_split]
    tests = [domains.list_images(spec, "test set", classes) for spec in recipe.test or splits]
    source = domains.load_source(listings, classes, frame)
    target = domains.load_target(targets, classes, frame)
    test = domains.load_target(tests, classes, frame) if tests else target
    progress.say(
        f"{len(source)} source images in {len(classes)} classes; {len(target)} target images, "
        + ("labelled for scoring only." if test.has_labels else "unlabelled.")
    )
    return Data(classes, frame, source, target, test)
