"""The answers to learn from, in rounds. After each, the solver chooses the next images."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from keras_cbp.data import answers
from keras_cbp.labelling import sheets
from keras_cbp.labelling.opening import Opened
from keras_cbp.labelling.questions import Questions
from keras_cbp.runs import contents
from keras_cbp.solvers.solver import Solver
from keras_cbp.tasks.adaptation import asking

ROUND = 10
# These stand for bytes of a path that are no UTF-8, which no label file can name.
_UNWRITABLE = re.compile(r"[\ud800-\udfff]")


@dataclass
class Round:
    rows: list[int]
    # What the solver had when it chose them: how many answers, skips included, and labels.
    answers: int
    labels: int
    predicted: np.ndarray
    # How many predictions the labels of each round so far have changed.
    changes: list[int]


class Teaching(Questions):
    def __init__(self, opened: Opened, solver: Solver, audited: set[str]) -> None:
        """`audited` holds the digests of the audit's images."""
        super().__init__()
        self._run, self._data, self._solver = opened.run, opened.data, solver
        self._file, digests = opened.run / contents.ANSWERS, opened.data.target_digests
        # Of an image's copies only the first is asked for, and its answer holds for all.
        _, firsts, groups = np.unique(digests, return_index=True, return_inverse=True)
        self._first_copy = firsts[groups]
        # Labelled images from outside the target follow its rows.
        self._excluded = np.ones(len(solver.problem.target), bool)
        self._excluded[firsts] = [
            digests[row] in audited or bool(_UNWRITABLE.search(opened.data.target.names[row]))
            for row in firsts
        ]
        self._pools = ThreadpoolController()
        self._rounds: list[Round] = []
        self._learn()

    def answer(self, label: str | None) -> None:
        super().answer(label)
        if not self.waiting:
            self._learn()

    def undo(self) -> None:
        super().undo()
        if self._rounds[-1].answers > len(self.answers):
            self._rounds.pop()

    def state(self) -> dict[str, Any]:
        current = self._rounds[-1]
        return super().state() | {
            "labels": len(self._data.labelled or ()) + len(self.labels),
            "done": len(self.answers) - current.answers,
            "of": len(current.rows),
            "changes": current.changes,
        }

    def _learn(self) -> None:
        count, given = len(self._data.target), self.labels
        # In the order of their first use, so that the classes of earlier rounds keep their numbers.
        classes = self._data.classes
        for name in dict.fromkeys(given.values()):
            if answers.index(name, classes) == answers.UNKNOWN:
                classes = classes.extended([name])
        assert self._solver.problem.labels is not None
        labels, excluded = self._solver.problem.labels.copy(), self._excluded.copy()
        labels[list(given)] = [answers.index(name, classes) for name in given.values()]
        labels[:count] = labels[self._first_copy]
        excluded[list(self.answers)] = True

        # A round is many small products. On a busy machine, threads make it ten times slower.
        with self._pools.limit(limits=1, user_api="blas"):
            solution = self._solver.solve(labels, len(classes))
            rows = self._solver.choose(solution, ROUND, excluded).tolist()
        predicted, changes = solution.probabilities[:count].argmax(axis=1), []
        for last in self._rounds[-1:]:
            changed = int(np.sum(predicted != last.predicted))
            changes = last.changes + [changed] * (len(given) > last.labels)
        self._rounds.append(Round(rows, len(self.answers), len(given), predicted, changes))

    def _asked(self) -> list[int]:
        return self._rounds[-1].rows

    def _write(self, number: int, label: str) -> None:
        sheets.write(self._file, self._path(number), label=label)

    def _erase(self, number: int) -> None:
        sheets.remove_label(self._file, self._path(number))

    def _path(self, row: int) -> str:
        return asking.picture(self._run, self._data.target, row)
