"""From a problem to its solution: the steps in order."""

from dataclasses import replace

import numpy as np

from keras_cbp.data.answers import NONE_OF_THESE, UNKNOWN
from keras_cbp.errors import InputError
from keras_cbp.solvers import calibration, choosing, graph, pool, with_labels
from keras_cbp.solvers.head import NEVER, Head
from keras_cbp.solvers.probe import Linear
from keras_cbp.solvers.problem import Problem, Solution, Stage
from keras_cbp.solvers.source import Source
from keras_cbp.solvers.vectors import sharpened

# In the head a labelled image weighs this share of the target, and at least so many images.
LABEL_SHARE, LABEL_IMAGES = 0.01, 3
# Least squares puts a sure class about 1 above the rest.
_TEMPERATURES = (0.025, 0.5)


def solve(problem: Problem) -> Solution:
    return Solver(problem).solve()


class Solver:
    """Does once what needs no target labels, so that each round of labelling is quick."""

    def __init__(self, problem: Problem) -> None:
        if not len(problem.target):
            raise InputError("The target has no images.")
        self.problem = problem
        self.source = None
        if problem.source is not None and problem.source_labels is not None:
            self.source = Source(problem.source, problem.source_labels)
        elif problem.names is None and not (self._labels(None) >= 0).any():
            raise InputError("Nothing tells the classes: give a source, their names, or labels.")
        self._prepare(pool.indices(self._labels(None) != UNKNOWN))

    def solve(self, labels: np.ndarray | None = None, classes: int | None = None) -> Solution:
        """With `labels` in place of the problem's. Classes beyond its own come last."""
        labels = self._labels(labels)
        chosen = pool.indices(labels != UNKNOWN)
        if not np.array_equal(chosen, np.sort(self.pool.indices)):
            self._prepare(chosen)
        classes = classes or self.problem.classes
        head = self._head(labels[self.pool.indices], classes)
        probabilities = head.probabilities(self.problem.target)
        top = probabilities.max(axis=1)
        familiar = top >= head.unfamiliar_below
        facts = self.pool.facts | {
            "share_unfamiliar": float(1 - familiar.mean()),
            "share_unsure": float(np.mean(familiar & (top < head.unsure_below))),
        }
        history = _stages(self._predicted | {"head": probabilities.argmax(axis=1)})
        return Solution(head, self.baseline(classes), probabilities, labels, history, facts)

    def choose(
        self, solution: Solution, count: int, excluded: np.ndarray | None = None
    ) -> np.ndarray:
        """The next images to label, best first: none with a label, or in the mask `excluded`."""
        excluded = np.zeros(len(solution.labels), bool) if excluded is None else excluded
        # A label outside the pool would have to be prepared for anew.
        outside = np.ones_like(excluded)
        outside[self.pool.indices] = False
        if np.sum(~(outside | excluded) & (solution.labels == UNKNOWN)) >= count:
            excluded = excluded | outside
        return choosing.choose(
            self.problem.target, solution.probabilities, count, solution.labels, excluded
        )

    def baseline(self, classes: int) -> Head | None:
        if self.source is None:
            return None
        logits = self.source.probe.placed(self.source.present, classes, NEVER)
        return replace(self.source.baseline, logits=logits)

    def _labels(self, labels: np.ndarray | None) -> np.ndarray:
        labels = self.problem.labels if labels is None else labels
        return np.full(len(self.problem.target), UNKNOWN) if labels is None else np.array(labels)

    def _prepare(self, chosen: np.ndarray) -> None:
        self.pool, target = pool.Pool(self.problem, self.source, chosen), self.problem.target
        self._predicted = {}
        if baseline := self.baseline(self.problem.classes):
            self._predicted["source only"] = baseline.predicted(target)
        for number, classes in enumerate(self.pool.rounds, 1):
            self._predicted[f"round {number}"] = self.pool.predicted(classes, target)

    def _head(self, labels: np.ndarray, classes: int) -> Head:
        """Least squares on the votes, so that new images need no graph. `labels` are the pool's."""
        rows, familiarity = self.pool, self.pool.familiarity
        weights = rows.weights.copy()
        if familiarity is not None:
            # A label vouches for an unfamiliar image, and for those like it.
            strange = weights == 0
            familiarity = familiarity.including(rows.features[strange & (labels >= 0)])
            weights[strange] = familiarity.passes(rows.features[strange])
            labels = np.where(weights > 0, labels, UNKNOWN)
        labelled = labels != UNKNOWN
        weights[labelled] = max(LABEL_SHARE * len(labels), LABEL_IMAGES)

        # "None of these" is learned as one more class, whose column sorts first.
        columns = np.union1d(rows.possible, labels[labelled])
        own, votes = with_labels.corrected(rows, labels, columns)
        targets = sharpened(votes)
        linear = rows.fit(targets, weights, columns)

        scores = linear(rows.points)
        best = scores.argmax(axis=1)
        first = int(columns[0] == NONE_OF_THESE)
        counted = (weights > 0) & (best >= first)
        # Labelled images are right by construction, and say nothing of new ones.
        counted = counted & ~labelled if (counted & ~labelled).any() else weights > 0
        accuracy = calibration.expected_accuracy(
            own[np.arange(len(best)), best][counted],
            graph.agreement(rows.neighbours, best)[counted],
            labelled.sum() / len(columns),
        )
        # New images score lower than those fitted to, and one temperature must serve both.
        scores -= (rows.leverages / (1 - rows.leverages) / 2)[:, None] * (targets - scores)
        temperature = calibration.temperature(scores[counted, first:], accuracy, _TEMPERATURES)
        kernel, bias = linear.kernel / temperature, linear.bias / temperature
        logits = Linear(kernel[:, first:], bias[first:]).placed(columns[first:], classes, NEVER)
        rejection = Linear(kernel[:, :1], bias[:1]) if first else None
        return Head(rows.centre, logits, familiarity, rejection)


def _stages(predicted: dict[str, np.ndarray]) -> list[Stage]:
    stages: list[Stage] = []
    for name, classes in predicted.items():
        shares = np.bincount(classes) / len(classes)
        scalars = {
            "share_changed": float(np.mean(classes != stages[-1].predicted)) if stages else 0.0,
            "share_changed_since_start": float(np.mean(classes != next(iter(predicted.values())))),
            "effective_classes": float(1 / np.square(shares).sum()),
        }
        stages.append(Stage(name, scalars, classes))
    return stages
