"""A run on a frozen backbone, predicting as it was fitted: cached features, and then its heads."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from keras_cbp import storage
from keras_cbp.backbones.features import Extractor, FeatureKind
from keras_cbp.deploy import heads, stored


def suits(model: stored.Stored) -> bool:
    """Not if `model.keras` has been saved anew, since its backbone may then be another."""
    if not (model.run and model.description.get("features")):
        return False
    return storage.archive_stamp(model.run / "model.keras") == model.description["model_stamp"]


class Runner:
    """It gives a list: the model's probabilities, and then the baseline's if there is one."""

    def __init__(self, model: stored.Stored, with_baseline: bool) -> None:
        assert model.run
        self._model, self._run = model, model.run
        kind = FeatureKind(**model.description["features"])
        self._extractor = Extractor(kind, lambda: self._network.get_layer("backbone"))
        self.batch_size = self._extractor.batch_size
        has_baseline = with_baseline and (model.run / "baseline.keras").exists()
        self._heads = self._open(("model", "baseline") if has_baseline else ("model",))

    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        features = self._extractor.of_images(images)
        return [head(features) for head in self._heads]

    @cached_property
    def _network(self) -> Any:
        from keras_cbp.engine import devices

        devices.announce()
        return self._model.load()

    def _open(self, roles: tuple[str, ...]) -> list[Callable[[np.ndarray], np.ndarray]]:
        if (self._run / heads.FILE).exists():
            solved = heads.read(self._run / heads.FILE)
            return [solved[role].probabilities for role in roles]
        from keras_cbp.backbones import batches

        trained = [self._network.get_layer("classifier")]
        trained += [stored.load(self._run / "baseline.keras")] if "baseline" in roles else []
        return [batches.Runner(each, (self._extractor.width,)) for each in trained]
