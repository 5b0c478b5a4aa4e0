"""The main job: a labelled source and an unlabelled target, to a classifier and its evidence."""

import math
import threading
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from keras_cbp import progress, storage
from keras_cbp.backbones import loading, small
from keras_cbp.backbones.batches import sample
from keras_cbp.data import cache
from keras_cbp.data.batching.pairing import pair
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.domains import Domain
from keras_cbp.data.reading.images import Rows
from keras_cbp.deploy import saving
from keras_cbp.engine import devices
from keras_cbp.errors import InputError, suggest
from keras_cbp.methods.catalogue import method_class
from keras_cbp.reports import scores
from keras_cbp.runs import outcomes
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


@dataclass
class _Result:
    trained: Trained
    guesses: outcomes.Guesses
    tested: np.ndarray
    embedded: np.ndarray


def fit(recipe: Recipe, folder: RunFolder, workshop: Workshop) -> dict[str, Any]:
    data = load_data(recipe)
    settings = fitted_to(data, recipe)
    job = _Job(recipe, data, folder, workshop)
    results = {}
    if recipe.outputs.report:
        # Training on features leaves a core idle, and the report's import takes a second.
        threading.Thread(target=import_module, args=["sklearn.manifold"]).start()
    if recipe.train.baseline:
        plain = for_backbone(methods.SourceOnly(seed=recipe.train.seed), recipe.backbone)
        results["baseline"] = job.result("baseline", "source_only", plain)
    results["model"] = job.result("model", recipe.method_name, settings)
    return job.conclude(results) if devices.is_first_host() else {}


class _Job:
    def __init__(self, recipe: Recipe, data: Data, folder: RunFolder, workshop: Workshop) -> None:
        self.recipe, self.data, self.folder, self.workshop = recipe, data, folder, workshop
        self.frozen = (
            FrozenBackbone(recipe.backbone, data.frame) if recipe.backbone.frozen else None
        )
        # The target's labels are no part of the run's identity: they never touch the result.
        source_key = data.source.fingerprint + cache.digest(data.source.labels.tobytes())
        folder.begin(cache.digest(f"{source_key}{data.target.fingerprint}{data.classes.names}"))
        self.skipped = outcomes.write_skipped(folder, (data.source, data.target, data.test))
        self.baseline_key = repr(
            (source_key, data.test.fingerprint, recipe.backbone, recipe.augment, recipe.train)
        )
        self.source, self.target = self._rows(data.source), self._rows(data.target)
        self.test = self.target if data.test is data.target else self._rows(data.test)
        self.shown = [sample(len(rows), _EMBEDDED) for rows in (self.source, self.target)]

    def _rows(self, domain: Domain) -> Rows:
        return self.frozen.features(domain) if self.frozen else domain.images

    def result(self, role: str, name: str, settings: GameSettings) -> Any:
        """Train one model, and take what is needed of it before a sweep reuses it."""
        trained = self._train(name, settings, is_baseline=role == "baseline")
        if not devices.is_first_host():
            return None
        game, recipe = trained.game, self.recipe
        if recipe.outputs.model:
            backbone = self.frozen.model if self.frozen else None
            whole = saving.with_preprocessing(
                game.classifier(), backbone, self.data.frame, recipe.backbone.size
            )
            saving.save_model(whole, self.folder / f"{role}.keras")
        guesses = outcomes.guess(game, self.target)
        tested = guesses if self.test is self.target else outcomes.guess(game, self.test)
        samples = zip((self.source, self.target), self.shown, strict=True)
        embedded = np.concatenate([outcomes.embed(game, *each) for each in samples])
        return _Result(trained, guesses, tested.classes, embedded)

    def _train(self, name: str, settings: GameSettings, is_baseline: bool) -> Trained:
        recipe, data = self.recipe, self.data

        def build() -> Any:
            if self.frozen:
                extractor = small.residual_adapter(self.frozen.width)
            else:
                extractor = loading.trainable_backbone(recipe.backbone)
            method = method_class("adaptation", name)
            return method(extractor, len(data.classes), **settings.model_dump())

        batches = pair(
            (self.source, data.source.labels),
            None if is_baseline else self.target,
            recipe.train.batch_size,
            recipe.train.seed,
            Augmentation() if self.frozen else recipe.augment,
            recipe.train.balanced,
        )
        curve = outcomes.accuracy_curve(self.test, data.test.labels)
        key = self.baseline_key if is_baseline else None
        return train(build, batches, recipe, self.folder, self.workshop, curve, key)

    def conclude(self, results: dict[str, _Result]) -> dict[str, Any]:
        """Write the evidence, and return the metrics."""
        data, folder, names = self.data, self.folder, self.data.classes.names
        saving.describe_classifier(
            folder / "model.json", data.classes, data.frame, self.recipe.backbone
        )
        outcomes.record(folder, data.target.names, results["model"].guesses, names)
        outcomes.write_audit(folder, data.target)
        histories = {role: each.trained.history for role, each in results.items()}
        storage.write_json(folder / "history.json", histories)
        with storage.atomic(folder / "embeddings.npz") as partial:
            embedded = {role: each.embedded for role, each in results.items()}
            labels = data.source.labels[self.shown[0]]
            np.savez(partial, allow_pickle=False, source_labels=labels, **embedded)
        metrics = self._metrics(results["model"], results.get("baseline"))
        if self.recipe.outputs.report:
            from keras_cbp.reports import report

            guesses = {role: each.guesses for role, each in results.items()}
            tested = {role: each.tested for role, each in results.items()}
            report.of_classifier(
                folder, self.recipe, metrics, names, data.target, guesses, data.test.labels, tested
            )
        return metrics

    def _metrics(self, model: _Result, baseline: _Result | None) -> dict[str, Any]:
        labels, names = self.data.test.labels, self.data.classes.names
        by_class = scores.per_class(model.tested, labels, names)
        before = scores.per_class(baseline.tested, labels, names) if baseline else {}
        unadapted = baseline.guesses.classes if baseline else None
        return {
            "target_accuracy": scores.accuracy(model.tested, labels),
            "source_only_accuracy": baseline and scores.accuracy(baseline.tested, labels),
            "mean_class_accuracy": scores.mean(by_class.values()),
            "source_only_mean_class_accuracy": scores.mean(before.values()),
            "class_accuracy": by_class,
            "collapse": scores.collapse(model.guesses.classes, unadapted, len(names)),
            "source_images": len(self.source),
            "target_images": len(self.target),
            "scored_images": int(np.sum(labels >= 0)),
            "skipped_images": self.skipped,
            "seconds_per_step": model.trained.seconds_per_step,
        }


def fitted_to(data: Data, recipe: Recipe) -> GameSettings:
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
