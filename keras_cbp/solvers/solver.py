"""From a problem to its solution."""

import numpy as np
from scipy.special import softmax

from keras_cbp.solvers import choosing, graph, outliers
from keras_cbp.solvers.head import NEVER, Head
from keras_cbp.solvers.probe import logistic
from keras_cbp.solvers.problem import UNKNOWN, Problem, Solution, Stage
from keras_cbp.solvers.vectors import one_hot, unit


def solve(problem: Problem) -> Solution:
    return Solver(problem).solve()


class Solver:
    """Does once what needs no target labels, so that each round of labelling is quick."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        target = unit(problem.target)
        self.centre = target.mean(axis=0)
        self.points = unit(target - self.centre)
        self.graph = graph.neighbours(self.points)
        self.baseline = None
        logits = np.zeros((len(target), problem.classes), "float32")
        if problem.source is not None and problem.source_labels is not None:
            source, truth = unit(problem.source), one_hot(problem.source_labels, problem.classes)
            weights = 1 / truth.sum(axis=0)[problem.source_labels]
            centre = np.average(source, axis=0, weights=weights).astype("float32")
            self.baseline = Head(centre, *logistic(unit(source - centre), truth, weights, 1e-3))
            logits += self.points @ self.baseline.kernel + self.baseline.bias
        if problem.names is not None:
            logits += 50 * (target - self.centre / 2) @ unit(problem.names).T
        self.prior = graph.spread(self.graph, softmax(logits, axis=1))
        self.familiarity = outliers.familiarity(
            target if problem.source is None else problem.source, target
        )

    def solve(self, labels: np.ndarray | None = None, classes: int | None = None) -> Solution:
        """With `labels` in place of the problem's. Classes beyond its own come last."""
        problem = self.problem
        labels = problem.labels if labels is None else labels
        labels = np.full(len(problem.target), UNKNOWN) if labels is None else labels.copy()
        classes = classes or problem.classes
        votes = 0.02 * np.pad(self.prior, ((0, 0), (0, classes - problem.classes)))
        votes += graph.spread(self.graph, one_hot(labels, classes), 0.9)
        ruled_out = np.zeros(classes, "float32")
        if problem.shares is not None:
            ruled_out[: problem.classes] = NEVER * (np.asarray(problem.shares) == 0)
        guesses = np.where(labels >= 0, labels, (votes + ruled_out).argmax(axis=1))
        kernel, bias = logistic(self.points, one_hot(guesses, classes), 1 + 9 * (labels >= 0), 1e-4)
        head = Head(self.centre, kernel, bias + ruled_out, self.familiarity)
        probabilities = head.probabilities(problem.target)
        stage = Stage(
            "head",
            {"confidence": float(probabilities.max(axis=1).mean())},
            probabilities.argmax(axis=1),
        )
        return Solution(head, self.baseline, probabilities, labels, [stage], {})

    def choose(
        self, solution: Solution, count: int, excluded: np.ndarray | None = None
    ) -> np.ndarray:
        """The next images to label, best first: none with a label, or in the mask `excluded`."""
        return choosing.choose(
            self.problem.target, solution.probabilities, count, solution.labels, excluded
        )
