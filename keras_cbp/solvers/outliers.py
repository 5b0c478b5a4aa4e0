"""Which images are unlike anything known.

Distances are one less the cosine. A shift moves every target image away from the source, so an
image is judged by how much farther away it is than the target's others.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from keras_cbp.solvers.vectors import in_chunks, sample, unit

_ANCHORS = 96  # For each domain.
_MEMBERS = 6  # The least mean size of a cluster.
_MOST = 10_000
# An outlier is beyond the median distance by so many deviations, and by the gap as well.
DEVIATIONS = 6.0
GAP = 0.15
# Where unrelated images have a cosine near 0, no distance gets that far. This share of the
# median cosine is then the limit.
LEAST_LIKENESS = 0.6
_PASSING = 0.99


@dataclass(frozen=True)
class Familiarity:
    """An image passes if its cosine to one of the unit `anchors` reaches `threshold`."""

    anchors: np.ndarray
    threshold: float

    def passes(self, features: np.ndarray) -> np.ndarray:
        return _closeness(features, self.anchors) >= self.threshold

    def including(self, features: np.ndarray) -> Familiarity:
        """Passes these images too, and those like them."""
        anchors = self.anchors
        while len(features := features[_closeness(features, anchors) < self.threshold]):
            anchors, features = np.vstack([anchors, unit(features[:1])]), features[1:]
        return Familiarity(anchors, self.threshold)


def familiarity(source: np.ndarray | None, target: np.ndarray, screen: bool = True) -> Familiarity:
    """Anchors in the source and the target, but with `screen` not in its far-off parts."""
    points = unit(target[sample(len(target), _MOST)])
    clusters, known = _clusters(points), points[:0]
    if source is not None:
        images = unit(source[sample(len(source), _MOST)])
        known = unit(_sums(images, _clusters(images)))
    if source is not None and screen:
        distances = 1 - _closeness(points, known)
        excess = distances - _limit(distances)
        # One stray image of a far cluster, kept as an anchor, would vouch for all the others.
        near = (excess <= 0) & (np.bincount(clusters, excess)[clusters] <= 0)
        points, clusters = points[near], np.unique(clusters[near], return_inverse=True)[1]
    if not len(points):
        return Familiarity(known, -1.0)
    sums = _sums(points, clusters)
    anchors = np.vstack([unit(sums), known])
    # New images had no part in their anchor, so each is measured without its own.
    cosines = points @ anchors.T
    cosines[np.arange(len(points)), clusters] = (points * unit(sums[clusters] - points)).sum(axis=1)
    distances = 1 - cosines.max(axis=1)
    limit = max(_limit(distances), float(np.quantile(distances, _PASSING)))
    return Familiarity(anchors, 1 - limit)


def _limit(distances: np.ndarray) -> float:
    """The deviation is taken on the near side, where no outlier is."""
    quartile, median = np.quantile(distances, [0.25, 0.5])
    margin = max(DEVIATIONS * (median - quartile), GAP)
    return float(median + min(margin, (1 - LEAST_LIKENESS) * abs(1 - median)))


def _closeness(features: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    return in_chunks(lambda rows: (unit(rows) @ anchors.T).max(axis=1), features)


def _clusters(points: np.ndarray) -> np.ndarray:
    """Each point's cluster, by a few rounds of spherical k-means. None is empty."""
    centres = points[sample(len(points), int(np.clip(len(points) // _MEMBERS, 1, _ANCHORS)))]
    for _ in range(5):
        clusters = np.unique((points @ centres.T).argmax(axis=1), return_inverse=True)[1]
        centres = unit(_sums(points, clusters))
    return clusters


def _sums(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    ones = np.ones(len(points), "float32")
    return sparse.csr_array((ones, (clusters, np.arange(len(points))))) @ points
