"""Adapting by the engine, which trains a backbone or an adapter on frozen features."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from keras_cbp.backbones import loading, small
from keras_cbp.data import answers, cache
from keras_cbp.data.batching.pairing import Pair, pair
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.images import Selection
from keras_cbp.deploy.predictions import Guesses
from keras_cbp.engine import devices
from keras_cbp.layers import solved_head
from keras_cbp.methods.catalogue import method_class
from keras_cbp.runs import inspecting
from keras_cbp.runs.features import FrozenBackbone
from keras_cbp.runs.folder import Inputs, RunFolder
from keras_cbp.runs.sharing import SweepState
from keras_cbp.runs.training import train
from keras_cbp.settings.adaptation import AdaptationRecipe
from keras_cbp.settings.augmentation import Augmentation
from keras_cbp.settings.recipe import for_backbone
from keras_cbp.solvers import calibration, choosing
from keras_cbp.solvers.vectors import sample
from keras_cbp.tasks.adaptation import data as reading
from keras_cbp.tasks.adaptation.examples import Examples
from keras_cbp.tasks.adaptation.learned import EMBEDDED, Learned, flags_of
from keras_cbp.tasks.adaptation.lessons import Lessons, TaughtPair, admitting

# Calibrating and choosing images need the network's features, so they go by samples.
_SOURCE_SAMPLE, _TARGET_SAMPLE = 1000, 4000


def builder(
    recipe: AdaptationRecipe,
    frozen: FrozenBackbone | None,
    known: Classes,
    classes: Classes,
    images: int,
    is_baseline: bool = False,
) -> Callable[..., Any]:
    """What makes the method, untrained. `images` counts the larger domain."""
    method = recipe.own_method or method_class("adaptation", recipe.method_name)
    settings, changes = recipe.method, dict[str, Any]()
    if is_baseline:
        method = method_class("adaptation", "source_only")
        settings = for_backbone(method.Settings(seed=recipe.train.seed), recipe.backbone)
    elif getattr(settings, "vote_weight", 0):
        # Rounded up, so that similar data sets share a compiled program.
        needed = math.ceil(images / 1024) * 1024
        changes["vote_memory"] = min(settings.model_dump()["vote_memory"], needed)
        if recipe.target_shares:
            changes["target_shares"] = reading.shares(recipe, known, classes)

    def build(extractor: keras.Model | None = None) -> Any:
        if extractor is None and frozen:
            extractor = small.residual_adapter(frozen.width)
        elif extractor is None:
            extractor = loading.trainable_backbone(recipe.backbone)
        return method(extractor, len(classes), **settings.model_dump() | changes)

    return build


@dataclass
class Training:
    recipe: AdaptationRecipe
    data: reading.Data
    examples: Examples
    frozen: FrozenBackbone | None
    folder: RunFolder
    shared: SweepState
    inputs: Inputs
    lessons: Lessons | None = None

    def learn(self) -> dict[str, Learned]:
        """Nothing on a host that only lends its devices."""
        learned = {}
        for role in ("baseline", "model")[not (self.recipe.train.baseline and self.data.source) :]:
            game, history = self._train(role == "baseline")
            # What is needed of a game is taken at once, since a sweep trains it again.
            if devices.is_first_host():
                learned[role] = (self._adapted if role == "model" else self._baseline)(game)
                learned[role].history = history
        return learned

    def _train(self, is_baseline: bool) -> Any:
        recipe, data, key = self.recipe, self.data, None
        images = max(len(data.source or ()), len(data.target))
        build = builder(recipe, self.frozen, data.known, data.classes, images, is_baseline)
        curve = inspecting.accuracy_curve(self.examples.test, data.test.labels)
        if is_baseline and data.source:
            source = data.source.fingerprint, cache.digest(data.source.labels.tobytes())
            settings = recipe.backbone, recipe.augment, recipe.train, len(data.classes)
            key = repr((source, self.inputs.weights, self.inputs.scoring, settings))
        return train(build, self._batches(is_baseline), self.folder, self.shared, curve, key)

    def _batches(self, is_baseline: bool) -> Pair:
        recipe, data, examples = self.recipe, self.data, self.examples
        augment = Augmentation() if self.frozen else recipe.augment
        if self.lessons and not is_baseline:
            return TaughtPair(self.lessons, data, examples, recipe.train, augment)
        assert data.source
        target, labelled = examples.target, None if is_baseline else examples.labelled
        if len(of_a_class := np.flatnonzero(data.given() != answers.NONE_OF_THESE)) < len(target):
            target = Selection([target], of_a_class)
        has_classes = labelled and labelled.has_labels
        labels = (labelled.images, np.maximum(labelled.labels, -1)) if labelled else None
        return pair(
            (examples.source, data.source.labels),
            None if is_baseline else target,
            recipe.train.batch_size,
            recipe.train.seed,
            augment,
            recipe.train.balanced,
            labels=labels if has_classes else None,
        )

    def _baseline(self, game: Any) -> Learned:
        classifier = game.classifier() if self.recipe.outputs.model else None
        guesses = inspecting.guess(game, self.examples.target)
        return Learned(
            lambda: classifier, guesses, self._tested(game, guesses), self._embed(game), []
        )

    def _adapted(self, game: Any) -> Learned:
        examples, given = self.examples, self.data.given()
        pool = np.union1d(
            sample(len(given), _TARGET_SAMPLE),
            np.flatnonzero(given != answers.UNKNOWN)[:_TARGET_SAMPLE],
        )
        target = inspecting.inspect(game, examples.target, pool)
        fitted = self._calibration(game, target, pool)
        calibrated = fitted.apply(target.probabilities, target.features)
        guesses = Guesses.of(calibrated)
        if len(pool) < len(given):
            guesses = inspecting.guess(game, examples.target, None, fitted.apply)
        network = game.classifier(with_features=True) if self.recipe.outputs.model else None

        def probabilities(rows: np.ndarray) -> np.ndarray:
            found = inspecting.inspect(game, rows, np.arange(len(rows)))
            return fitted.apply(found.probabilities, found.features)

        def choose(count: int, excluded: np.ndarray) -> np.ndarray:
            return pool[
                choosing.choose(target.features, calibrated, count, given[pool], excluded[pool])
            ]

        return Learned(
            lambda: _calibrated(network, fitted),
            guesses,
            self._tested(game, guesses, fitted.apply),
            self._embed(game),
            [],
            flags_of(fitted),
            choose,
            probabilities,
        )

    def _calibration(
        self, game: Any, target: inspecting.Inspection, pool: np.ndarray
    ) -> calibration.Calibration:
        data, lessons, given = self.data, self.lessons, self.data.given()[pool]
        if lessons:
            # Only the images that were taught can vouch for others.
            given[~lessons.taught[pool] & (given == answers.UNKNOWN)] = answers.NONE_OF_THESE
        if data.source:
            rows = sample(len(data.source), _SOURCE_SAMPLE)
            source = inspecting.inspect(game, self.examples.source, rows)
            labels = data.source.labels[rows]
        else:
            assert lessons
            known = given != answers.NONE_OF_THESE
            rows = np.flatnonzero(known if known.any() else ~known)
            source = inspecting.Inspection(*(each[rows] for each in target))
            labels = lessons.guesses.classes[pool[rows]]
        fitted = calibration.calibrate(
            source.features, source.probabilities, labels,
            target.features, target.probabilities, given, lessons.accuracy if lessons else None,
        )  # fmt: skip
        if not (lessons and len(rows := lessons.untaught)):
            return fitted
        return admitting(fitted, inspecting.inspect(game, self.examples.target, rows).features)

    def _tested(self, game: Any, on_target: Guesses, calibrated: Any = None) -> Guesses:
        if self.data.test is self.data.target:
            return on_target
        return inspecting.guess(game, self.examples.test, None, calibrated)

    def _embed(self, game: Any) -> np.ndarray:
        domains = (self.examples.source, self.examples.target)[not self.data.source :]
        samples = (inspecting.inspect(game, rows, sample(len(rows), EMBEDDED)) for rows in domains)
        return np.concatenate([each.embedded for each in samples])


def _calibrated(network: Any, fitted: calibration.Calibration) -> keras.Model:
    network.name = "network"
    inputs = keras.Input(network.input.shape[1:])
    outputs = solved_head.calibrator(fitted)(list(network(inputs)))
    return keras.Model(inputs, outputs, name="classifier")
