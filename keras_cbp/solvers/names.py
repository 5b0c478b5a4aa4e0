"""Class names as evidence."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from keras_cbp.solvers.vectors import TINY, one_hot

# About the factor from cosines to logits that SigLIP and CLIP learned.
SCALE = 100.0
# A name keeps its class unless another fits better by this share of a typical fit.
_BENEFIT_OF_DOUBT = 0.2
# The source errs too, so even perfect names correlate with it only so far.
_GAIN = 1.5
# A correlation over fewer images is chance.
_WITNESSES = 10


def texts(classes: Sequence[str], describe: str | Mapping[str, str] | None = None) -> list[str]:
    """One text to embed for each class.

    `describe` is a template with `{}` for the name, or a map from some of the classes to texts.
    """

    def sentence(name: str) -> str:
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).strip()
        if isinstance(describe, str):
            words = describe.replace("{}", words)
        elif describe:
            words = describe.get(name, words)
        # The text tower was trained on captions, in lower case.
        return f"this is a photo of {' '.join(words.split()).rstrip('.').lower()}."

    return [sentence(name) for name in classes]


def checked(names: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The names' embeddings as far as the source bears them out, and which it does.

    Names are matched one to one to the source's classes, which lie at `offsets`. Those that
    change places all become their mean: it tells their group from the rest, and no more.
    """
    fits = offsets @ names.T
    bonus = _BENEFIT_OF_DOUBT * fits[linear_sum_assignment(fits, maximize=True)].mean()
    own, matched = linear_sum_assignment(fits + bonus * np.eye(len(fits)), maximize=True)
    _, groups = connected_components(sparse.coo_array((np.ones(len(own)), (own, matched))))
    members = one_hot(groups, groups.max() + 1)
    return ((members / members.sum(axis=0)).T @ names)[groups], own == matched


def weighed(by_names: np.ndarray, by_source: np.ndarray) -> tuple[np.ndarray, float]:
    """The names' logits, weighed by their correlation with the source's, and that weight.

    Names can tell most classes apart, and yet have two of them the wrong way round. So between
    the two classes that the source finds likeliest, only the images torn between those two count.
    """
    trust = _GAIN * _correlation(by_names, by_source)
    result, classes = trust * by_names, by_source.shape[1]
    if not trust:
        return result, trust
    likeliest = np.sort(np.argpartition(by_source, -2, axis=1)[:, -2:], axis=1) @ [classes, 1]
    pairs, counts = np.unique(likeliest, return_counts=True)
    for pair in pairs[counts >= _WITNESSES]:
        cells = np.ix_(likeliest == pair, divmod(pair, classes))
        gaps = by_names[cells] - by_names[cells].mean(axis=1, keepdims=True)
        result[cells] += (_GAIN * _correlation(gaps, by_source[cells]) - trust) * gaps
    return result, trust


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """From 0 to 1, of two sets of logits, whatever their biases."""
    moves = (logits - logits.mean(axis=0) for logits in (first, second))
    first, second = (each - each.mean(axis=1, keepdims=True) for each in moves)
    size = float(np.linalg.norm(first) * np.linalg.norm(second))
    return max(float(np.vdot(first, second)), 0.0) / max(size, TINY)
