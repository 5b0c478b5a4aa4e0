"""A frozen backbone's features, computed once per image and kept in the cache."""

import tempfile
from functools import cached_property
from pathlib import Path

import keras
import numpy as np

from keras_cbp import progress
from keras_cbp.backbones import loading, pooling, presets, rewriting
from keras_cbp.backbones.batches import FunctionModel, Runner
from keras_cbp.data import cache
from keras_cbp.data.reading.domains import Domain
from keras_cbp.deploy import evidence
from keras_cbp.layers.views import plain_view
from keras_cbp.settings.augmentation import Frame
from keras_cbp.settings.backbone import Backbone

_WIDTH_BYTES = 4


class FrozenBackbone:
    """The network is loaded only when features are missing or a model is saved."""

    def __init__(self, settings: Backbone, frame: Frame) -> None:
        self._settings, self._stored_size = settings, frame.size
        self._policy = rewriting.policy_for(settings.effective_precision)
        self.precision = self._policy.removeprefix("mixed_")
        self.weights = presets.weights_stamp(settings)
        # Random weights differ between backends.
        origin = f" on {keras.backend.backend()}" if settings.from_scratch else ""
        # Features of two kinds must never meet.
        self.kind = (
            f"{Path(settings.name).name} at {settings.size} of {frame.size[0]}, {settings.tokens} "
            f"tokens, {self._policy}, weights {self.weights}{origin}"
        )
        self._cache = cache.CacheFolder("features", self.kind, _WIDTH_BYTES)
        known = self._cache.read("width")
        self.width: int = int.from_bytes(known) if known else self.model.output.shape[-1]
        if not known:
            self._cache.write("width", self.width.to_bytes(_WIDTH_BYTES))
        self._cache.entry_size = 4 * self.width

    @cached_property
    def model(self) -> keras.Model:
        """From images of the backbone's size to one float32 vector each."""
        keras.utils.set_random_seed(0)  # An untrained backbone must match its cached features.
        backbone = loading.plain_backbone(self._settings)
        return keras.Model(backbone.input, pooling.features_of(backbone.output), name="backbone")

    def features(self, domain: Domain) -> np.ndarray:
        """On disk rather than in memory, since a data set may be of any size."""
        with tempfile.TemporaryFile(dir=cache.root()) as file:
            missing = []
            for row, digest in enumerate(domain.digests):
                entry = self._cache.read(digest)
                file.write(entry or bytes(self._cache.entry_size))
                if entry is None:
                    missing.append(row)
            file.flush()
            features = np.memmap(file, "float32", "r+", shape=(len(domain), self.width))
        if missing:
            rows = iter(missing)
            with progress.bar("Features", len(missing)) as advance:
                for batch in self._runner.over(domain.images, np.array(missing)):
                    for vector, row in zip(batch, rows, strict=False):
                        features[row] = vector
                        self._cache.write(domain.digests[row], vector.tobytes())
                    advance(len(batch))
        return np.asarray(features)

    def of_images(self, images: np.ndarray) -> np.ndarray:
        digests = [evidence.digest(pixels) for pixels in images]
        return self.features(Domain(images, digests, digests, np.full(len(images), -1)))

    @cached_property
    def _runner(self) -> Runner:
        size = (self._settings.size, self._settings.size)
        fast = rewriting.for_inference(self.model, self._policy)
        viewing = FunctionModel(fast, lambda model, images: model(plain_view(images, size)))
        return Runner(viewing, (*self._stored_size, 3))
