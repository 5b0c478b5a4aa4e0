"""A frozen backbone's features, computed once per image and kept in the cache."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np

from keras_cbp import progress
from keras_cbp.data import cache, parallel
from keras_cbp.data.reading.domains import Domain
from keras_cbp.data.reading.images import Rows
from keras_cbp.settings.backbone import OPENVINO_PRECISIONS

_WIDTH_BYTES = 4


@dataclass(frozen=True)
class FeatureKind:
    """Features of two kinds must never meet. `name` tells them apart."""

    name: str
    precision: str
    size: int
    stored_size: int
    with_patches: bool


class Extractor:
    """`load` gives the Keras backbone. It is called only when that cannot be avoided."""

    def __init__(self, kind: FeatureKind, load: Callable[[], Any]) -> None:
        self.kind, self._load = kind, load
        self._cache = cache.CacheFolder("features", kind.name)

    @cached_property
    def model(self) -> Any:
        """From images of the backbone's size to one float32 vector each."""
        return self._load()

    @cached_property
    def width(self) -> int:
        if known := self._cache.read("width"):
            return int.from_bytes(known)
        width = self.model.output.shape[-1]
        self._cache.write("width", width.to_bytes(_WIDTH_BYTES))
        return width

    @property
    def batch_size(self) -> int:
        if self.kind.precision in OPENVINO_PRECISIONS:
            return 8 * parallel.WORKERS
        from keras_cbp.backbones import batches

        return batches.batch_size((self.kind.stored_size, self.kind.stored_size, 3))

    def features(self, domain: Domain) -> np.ndarray:
        """On disk rather than in memory, since a data set may be of any size."""
        with tempfile.TemporaryFile(dir=cache.root()) as file:
            missing = []
            for row, digest in enumerate(domain.digests):
                entry = self._cache.read(digest)
                file.write(entry or bytes(4 * self.width))
                if entry is None:
                    missing.append(row)
            file.flush()
            features = np.memmap(file, "float32", "r+", shape=(len(domain), self.width))
        if missing:
            with progress.bar("Features", len(missing)) as advance:
                for rows, vectors in self._computed(domain.images, domain.digests, missing):
                    features[rows] = vectors
                    advance(len(rows))
        return np.asarray(features)

    def of_images(self, images: np.ndarray) -> np.ndarray:
        digests = [cache.pixel_digest(pixels) for pixels in images]
        entries = [self._cache.read(digest) for digest in digests]
        features = np.stack([np.frombuffer(e or bytes(4 * self.width), "float32") for e in entries])
        missing = [row for row, entry in enumerate(entries) if entry is None]
        for rows, vectors in self._computed(images, digests, missing):
            features[rows] = vectors
        return features

    def _computed(
        self, images: Rows, digests: Sequence[str], missing: list[int]
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        chunks = map(list, batched(missing, self.batch_size, strict=False))
        for rows, pixels in parallel.ahead(lambda rows: (rows, images[np.array(rows)]), chunks):
            vectors = self._runner(pixels)
            for row, vector in zip(rows, vectors, strict=True):
                self._cache.write(digests[row], vector.tobytes())
            yield rows, vectors

    @cached_property
    def _runner(self) -> Callable[[np.ndarray], np.ndarray]:
        kind = self.kind
        start = (kind.stored_size - kind.size) // 2
        centre = np.s_[:, start : start + kind.size, start : start + kind.size]
        if kind.precision in OPENVINO_PRECISIONS:
            from keras_cbp.backbones import openvino_runner

            quick = openvino_runner.Runner(
                kind.name, kind.precision, kind.size, kind.with_patches, lambda: self.model
            )
            return lambda images: quick(images[centre])

        from keras import ops

        from keras_cbp.backbones import batches, rewriting

        viewing = batches.FunctionModel(
            rewriting.for_inference(self.model, rewriting.policy_for(kind.precision)),
            lambda model, images: model(ops.cast(images[centre], "float32")),
        )
        return batches.Runner(viewing, (kind.stored_size, kind.stored_size, 3))
