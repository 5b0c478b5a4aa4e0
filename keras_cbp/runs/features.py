"""A frozen backbone's features, computed once per image and kept in the cache."""

import tempfile
from functools import cached_property
from pathlib import Path

import keras
import numpy as np

from keras_cbp import progress, storage
from keras_cbp.backbones import loading, pooling, pretrained, rewriting
from keras_cbp.backbones.batches import Runner, Through
from keras_cbp.data import cache
from keras_cbp.data.reading.domains import Domain
from keras_cbp.layers.views import plain_view
from keras_cbp.settings.augmentation import Frame
from keras_cbp.settings.backbone import Backbone


class FrozenBackbone:
    """The network is loaded only when features are missing or a model is saved."""

    def __init__(self, settings: Backbone, frame: Frame) -> None:
        self._settings, self._stored_size = settings, frame.size
        self._policy = rewriting.policy_for(settings.effective_precision)
        about = (
            f"{settings.name} at {settings.size} of {frame.size[0]}, {settings.tokens} tokens, "
            f"{self._policy}, weights {_weights_stamp(settings)}"
        )
        self._shelf = cache.Shelf("features", about)
        known = self._shelf.folder / "width.json"
        if not known.exists():
            storage.write_json(known, self.model.output.shape[-1])
        self.width: int = storage.read_json(known)
        self._shelf.entry_size = 4 * self.width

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
                entry = self._shelf.read(digest)
                file.write(entry or bytes(self._shelf.entry_size))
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
                        self._shelf.write(domain.digests[row], vector.tobytes())
                    advance(len(batch))
        return np.asarray(features)

    @cached_property
    def _runner(self) -> Runner:
        size = (self._settings.size, self._settings.size)
        fast = rewriting.for_inference(self.model, self._policy)
        viewing = Through(fast, lambda model, images: model(plain_view(images, size)))
        return Runner(viewing, (*self._stored_size, 3))


def _weights_stamp(settings: Backbone) -> str:
    """Changes when the weights do, without reading them."""
    if settings.from_scratch or settings.name.startswith("keras_cv:"):
        return f"{keras.backend.backend()} {settings.filters} {settings.pretrained}"
    if settings.name.endswith(".keras"):
        files = [Path(settings.name)]
    else:
        files = sorted(pretrained.preset_folder(settings.name, True).iterdir())
    return cache.digest(
        str([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])
    )[:8]
