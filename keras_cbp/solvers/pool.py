"""The target images that the solver learns from, and all that it can do without their labels."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from keras_cbp.solvers import graph, label_free, names, outliers
from keras_cbp.solvers.probe import LeastSquares, Linear
from keras_cbp.solvers.problem import Problem
from keras_cbp.solvers.source import Source
from keras_cbp.solvers.vectors import centred, in_chunks, sample, unit

# The result is a linear head, which more images no longer move. So time and memory stay linear.
MOST = 10_000
HEAD_DECAY = 0.5
# In the head the source weighs this share of the target, and so many images a class besides.
SOURCE_SHARE, SOURCE_IMAGES = 0.5, 3
# About how far an image lies from the target's centre toward its class's name.
_NAME_LENGTH = 0.2


def indices(labelled: np.ndarray) -> np.ndarray:
    """Of the images to learn from, given the mask of those with labels."""
    return np.union1d(sample(len(labelled), MOST), np.flatnonzero(labelled))


class Pool:
    """Its rows are target images, the familiar ones first.

    Attributes:
        indices: Each row's place in the target.
        known: The classes that the source or the names can tell, which index the opinion's columns.
        possible: Those of them that the shares do not rule out.
        rounds: The familiar rows' classes after each label-free round.
        logs, votes: The label-free opinion: an image's own, as logarithms, and after spreading.
        weights: Of each row in the head: zero if it is unfamiliar.
    """

    def __init__(self, problem: Problem, source: Source | None, chosen: np.ndarray) -> None:
        features = unit(problem.target[chosen])
        familiar = np.ones(len(chosen), bool)
        self.familiarity = None
        if problem.screen:
            self.familiarity = outliers.familiarity(source.features if source else None, features)
            familiar = self.familiarity.passes(features)
        order = np.argsort(~familiar, kind="stable")
        self.indices, self.features = chosen[order], features[order]
        self.weights = familiar[order].astype("float32")
        target = self.features[: familiar.sum()]

        edges, alone = graph.neighbours(target), graph.unconnected(len(chosen) - len(target))
        self.neighbours = sparse.csr_array(sparse.block_diag([edges, alone]))
        self.graph = self.neighbours if problem.smooth else graph.unconnected(len(chosen))

        self.facts: dict[str, float] = {}
        opinions, (examples, labels, weights) = self._begin(problem, source, target)
        self.rounds = []
        for opinion in opinions:
            self.rounds.append(self.known[opinion.votes.argmax(axis=1)])
        self.centre = opinion.centre
        if problem.names is not None:
            self.facts["weight_of_names"] = opinion.names_weight
        # Of an unfamiliar image, the source says nothing.
        others, even = ((0, len(chosen) - len(target)), (0, 0)), 1 / len(self.known)
        logs = log_softmax(opinion.logits, axis=1)
        self.logs = np.pad(logs, others, constant_values=np.log(even))
        self.votes = np.pad(opinion.votes, others, constant_values=even)

        # The examples keep the head able to tell classes that this target happens to lack.
        self._example_labels = self.known[labels]
        self._example_weights = weights * (SOURCE_SHARE * len(target) + SOURCE_IMAGES / even)
        self._squares = LeastSquares(
            np.vstack([centred(self.features, self.centre), examples]),
            np.concatenate([self.weights, self._example_weights]),
            HEAD_DECAY,
        )
        self.points = self._squares.points[: len(chosen)]
        self.leverages = self._squares.leverages(slice(len(chosen)))

    def _begin(
        self, problem: Problem, source: Source | None, target: np.ndarray
    ) -> tuple[Iterator[label_free.Opinion], tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The rounds to come, and the points, labels and weights of examples of each class."""
        edges = self.graph[: len(target), : len(target)]
        blank = np.zeros((problem.classes, target.shape[1]))
        texts = unit(blank if problem.names is None else problem.names)
        # With neither a source nor any name, every class starts with even odds.
        self.known = source.present if source else np.flatnonzero(texts.any(axis=1) | ~texts.any())
        texts, shares = texts[self.known], _shares(problem, self.known)
        self.possible = self.known if shares is None else self.known[shares > 0]
        if source is None:
            points, count = _NAME_LENGTH * unit(texts - texts.mean(axis=0)), len(texts)
            examples = points, np.arange(count), np.full(count, 1 / count, "float32")
            return label_free.from_names(texts, target, edges, shares, problem.align), examples
        self.facts["foreignness"] = label_free.foreignness(source, target)
        if problem.names is not None:
            texts, trusted = names.checked(texts, source.offsets)
            self.facts["share_of_names_trusted"] = float(trusted.mean())
        opinions = label_free.from_source(source, target, edges, texts, shares, problem.align)
        return opinions, (source.points, source.labels, source.weights)

    def fit(self, targets: np.ndarray, weights: np.ndarray, columns: np.ndarray) -> Linear:
        """The linear scores nearest to the rows' `targets`, whose columns are the given classes."""
        examples = (self._example_labels[:, None] == columns).astype("float32")
        return self._squares.fit(
            np.vstack([targets, examples]), np.concatenate([weights, self._example_weights])
        )

    def predicted(self, classes: np.ndarray, features: np.ndarray) -> np.ndarray:
        """For any features, by a head that learned these classes of the familiar rows."""
        targets = np.zeros((len(self.weights), len(self.possible)), "float32")
        targets[: len(classes)] = classes[:, None] == self.possible
        scores = self.fit(targets, self.weights, self.possible)
        best = in_chunks(lambda rows: scores(centred(rows, self.centre)).argmax(axis=1), features)
        return self.possible[best]


def _shares(problem: Problem, known: np.ndarray) -> np.ndarray | None:
    if problem.shares is None:
        return None
    shares = np.asarray(problem.shares, "float32")[known]
    return shares / shares.sum() if shares.any() else None
