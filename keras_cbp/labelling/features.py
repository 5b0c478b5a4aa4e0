"""The problem that the solver sees on the page, whatever the run's method."""

from dataclasses import replace
from typing import Any

import keras
import numpy as np

from keras_cbp import progress
from keras_cbp.backbones.batches import Runner
from keras_cbp.data.reading.images import Rows, Selection
from keras_cbp.deploy import saving, stored
from keras_cbp.labelling.opening import Opened
from keras_cbp.runs.features import FrozenBackbone
from keras_cbp.solvers.problem import Problem
from keras_cbp.tasks.adaptation import examples, solved

_MOST_SOURCE = 5000


def problem(opened: Opened) -> Problem:
    recipe, data = opened.recipe, replace(opened.data, test=opened.data.target)
    if recipe.backbone.frozen:
        texts = None if recipe.trains else solved.name_embeddings(recipe, data)
        rows = examples.of(data, FrozenBackbone(recipe.backbone, data.frame, opened.precision))
        return solved.problem(recipe, data, rows, texts)

    # A trained network's features are in no cache, so a sample stands for a large source.
    assert data.source
    runner, labels = _trained_backbone(opened), data.source.labels
    most = _MOST_SOURCE // len(data.known) + 1
    some = np.concatenate([np.flatnonzero(labels == k)[:most] for k in range(len(data.known))])
    source, target = _over(runner, Selection([data.source.images], some)), data.target.images
    labelled = data.labelled and replace(data.labelled, images=_over(runner, data.labelled.images))
    rows = examples.Examples(source, _over(runner, target), None, labelled)
    return replace(solved.problem(recipe, data, rows, None), source_labels=labels[some])


def _trained_backbone(opened: Opened) -> Runner:
    classifier = stored.load(opened.run / "model.keras").get_layer("classifier")
    network: Any = next((each for each in classifier.layers if each.name == "network"), None)
    if network is None:  # Models of release 0.1 have no output for their features.
        from keras_cbp.tasks import reopening

        network = reopening.load_model(opened.run).classifier(with_features=True)
    pooled, frame = keras.Model(network.inputs[0], network.outputs[1]), opened.data.frame
    size = (opened.recipe.backbone.size,) * 2
    return Runner(saving.with_preprocessing(pooled, None, frame, size), (*frame.size, 3))


def _over(runner: Runner, images: Rows) -> np.ndarray:
    batches = []
    with progress.bar("Features", len(images)) as advance:
        for batch in runner.over(images):
            batches.append(batch)
            advance(len(batch))
    return np.concatenate(batches)
