"""An opinion on each target image, without any target label.

A target's mean differs from the source's for two reasons: the domain has shifted, and the classes
have other shares. Only the first should be removed, so the shift and the images' classes are
estimated in turn. docs/solver.md gives the reason for each constant.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from keras_cbp.solvers.graph import spread
from keras_cbp.solvers.head import NEVER
from keras_cbp.solvers.names import SCALE, weighed
from keras_cbp.solvers.source import Source
from keras_cbp.solvers.vectors import centred, sharpened

ROUNDS = 8
# A shift of this many within-class deviations makes the target half foreign.
HALF_FOREIGN = 0.2
# Classes lie closer together in a new domain than in the one that placed them.
CONTRACTION = 0.65
# A class with this share of an average class's images is half settled.
SETTLED = 0.3
# Rounds and neighbours both favour large classes. This power of its size is taken from a class.
HANDICAP = 0.25
# Neighbours should pass on classes, not doubts.
SHARPNESS = 2.0
NEIGHBOURS_SHARE = 0.7
# Where adapting has no clear opinion, the source's classifier decides.
BASELINE_SHARE = 1 / 3


@dataclass(frozen=True)
class Opinion:
    """The target's centre, each image's own logits, and its probabilities among its neighbours."""

    centre: np.ndarray
    logits: np.ndarray
    votes: np.ndarray
    names_weight: float


def foreignness(source: Source, target: np.ndarray) -> float:
    """From 0, for a target from the source's own domain, toward 1.

    It measures the part of the shift that neither class shares nor sampling could explain.
    """
    shift = target.mean(axis=0) - source.centre
    mixture = np.linalg.lstsq(source.offsets.T, shift, rcond=1e-4)[0]
    shift -= mixture @ source.offsets
    # The source's class centres are samples too, and count by the classes' shares of the target.
    shares = np.maximum(mixture - mixture.mean() + 1 / len(mixture), 0)
    chance = 1 / len(target) + float(
        np.sum((shares / shares.sum()) ** 2 / np.bincount(source.labels))
    )
    excess = max(float(shift @ shift) / source.variance - chance, 0.0)
    return excess / (excess + HALF_FOREIGN**2)


def from_source(
    source: Source,
    target: np.ndarray,
    graph: sparse.csr_array,
    names: np.ndarray,
    shares: np.ndarray | None,
    align: bool,
) -> Iterator[Opinion]:
    """The opinion after each round, on the classes that the source has.

    The less foreign the target, the less it departs from the source's classifier.
    """
    foreign, kernel = foreignness(source, target), source.classifier.kernel
    # Maps a change of the logits to the mixture of classes that would cause it.
    mixture = np.linalg.pinv(source.offsets @ kernel, 1e-4) @ source.offsets
    baseline = source.baseline.probabilities(target)
    way = target.mean(axis=0) - source.centre
    shift = way / 2 if shares is None else way - CONTRACTION * shares @ source.offsets
    handicaps = np.zeros(len(source.offsets), "float32")
    for _ in range(ROUNDS if align and shares is None else 1):
        # Along the classes' own directions, a shift is believed as far as the target is foreign.
        centre = source.centre + align * (shift - (1 - foreign) * (shift @ kernel @ mixture))
        logits = source.classifier(centred(target, centre)) - handicaps
        named = SCALE * (target @ names.T - centre @ names.T)
        evidence, trust = weighed(named, logits)
        logits = _with_shares(logits + foreign * evidence, shares)
        votes = spread(graph, softmax(SHARPNESS * logits, axis=1), foreign * NEIGHBOURS_SHARE)
        hedged = votes + BASELINE_SHARE * (baseline - votes) if shares is None else votes
        yield Opinion(centre, logits, hedged, foreign * trust)
        members = sharpened(votes)
        sizes = members.sum(axis=0) + SETTLED * members.sum(axis=0).mean()
        # Settled classes have an equal say, so that a large one does not pass for the domain.
        weights = members @ (1 / sizes)
        weights /= weights.sum()
        shift = weights @ target - source.centre - CONTRACTION * weights @ members @ source.offsets
        handicaps = foreign * HANDICAP * np.log(sizes / sizes.mean())


def from_names(
    names: np.ndarray,
    target: np.ndarray,
    graph: sparse.csr_array,
    shares: np.ndarray | None,
    align: bool,
) -> Iterator[Opinion]:
    """Without a source, half of the target's mean is put down to its domain, half to its shares."""
    mean = target.mean(axis=0)
    logits = _with_shares(SCALE * (target @ names.T - align * mean @ names.T / 2), shares)
    votes = spread(graph, softmax(SHARPNESS * logits, axis=1), NEIGHBOURS_SHARE)
    yield Opinion(mean, logits, votes, float(names.any()))


def _with_shares(logits: np.ndarray, shares: np.ndarray | None) -> np.ndarray:
    """Moves each class's logits until it is predicted about as often as its share says."""
    if shares is None:
        return logits
    logits = logits + np.float32(NEVER) * (shares == 0)
    # Chance alone moves a class's count by an image or so.
    slack = 1 / len(logits)
    for _ in range(30):
        found = softmax(SHARPNESS * logits, axis=1).mean(axis=0)
        logits += np.log((shares + slack) / (found + slack)) / SHARPNESS
    return logits
