"""One sitting at the page. Every tab sees the same one, and takes its turn."""

import threading
from typing import Any

import numpy as np

from keras_cbp.data import answers
from keras_cbp.data.reading import vocabulary
from keras_cbp.data.reading.classes import Classes
from keras_cbp.errors import InputError
from keras_cbp.labelling.audit import Audit
from keras_cbp.labelling.opening import Opened
from keras_cbp.labelling.pictures import Pictures
from keras_cbp.labelling.questions import Questions
from keras_cbp.labelling.teaching import Teaching
from keras_cbp.solvers.problem import Problem
from keras_cbp.solvers.solver import Solver

_EXAMPLES = 4
_LONGEST_NAME = 100


class Outdated(Exception):
    """The tab spoke of an image that is no longer the one in question."""


class Session:
    def __init__(self, opened: Opened, problem: Problem) -> None:
        self.opened, self.pictures = opened, Pictures(opened.data.target)
        self.audit = Audit(opened, self.pictures)
        self.teaching = Teaching(opened, Solver(problem), self.audit.digests)
        self.modes: dict[str, Questions] = {"teach": self.teaching, "audit": self.audit}
        self.closed = threading.Event()
        self._turn = threading.Lock()
        self._examples = self._earlier_examples()

    def answer(self, mode: str, image: int, label: str | None) -> None:
        """`label` is a class, a new class, "none of these", or None to skip."""
        with self._turn:
            if self.closed.is_set() or self.modes[mode].waiting[:1] != [image]:
                raise Outdated
            self.modes[mode].answer(None if label is None else self._spelled(label))

    def undo(self, mode: str, image: int) -> None:
        with self._turn:
            if self.closed.is_set() or list(self.modes[mode].answers)[-1:] != [image]:
                raise Outdated
            self.modes[mode].undo()

    def close(self) -> None:
        """No file changes after this."""
        with self._turn:
            self.closed.set()

    def state(self) -> dict[str, Any]:
        """All that the page is told. There is no path in it, and no prediction."""
        with self._turn:
            examples = {name: list(self._examples.get(name, ())) for name in self._classes().names}
            for number, label in self.teaching.labels.items():
                examples.get(label, []).append(number)
            return {
                "run": self.opened.run.resolve().name,
                "images": len(self.opened.data.target),
                "trains": self.opened.recipe.trains,
                "closed": self.closed.is_set(),
                "none": answers.NONE,
                "classes": [
                    {"name": name, "examples": numbers[:_EXAMPLES]}
                    for name, numbers in examples.items()
                ],
                **{mode: questions.state() for mode, questions in self.modes.items()},
            }

    def _classes(self) -> Classes:
        """A new class lasts as long as an answer names it, so undoing takes a slip away."""
        known = self.opened.data.classes
        used = self.audit.new_classes, self.teaching.labels.values(), self.audit.labels.values()
        new = [n for each in used for n in each if answers.index(n, known) == answers.UNKNOWN]
        return Classes([*known.names, *new], known.aliases)

    def _spelled(self, typed: str) -> str:
        """The name as the files will hold it."""
        classes, name = self._classes(), " ".join(typed.split())
        if typed in classes.names:
            return typed
        if (index := answers.index(name, classes)) != answers.UNKNOWN:
            return classes.names[index] if index >= 0 else answers.NONE
        if not name or len(name) > _LONGEST_NAME or not name.isprintable():
            raise InputError(f"A class needs a name of 1 to {_LONGEST_NAME} printable characters.")
        if vocabulary.placeholders_among({name}):
            raise InputError(f"'{name}' stands for a missing label. Skip the image instead.")
        if self.opened.unchosen.index(name) >= 0:
            raise InputError(
                f"The run's 'classes' leave out the images of '{name}'. Answer '{answers.NONE}'."
            )
        return name

    def _earlier_examples(self) -> dict[str, list[int]]:
        """The source's images, and where it has too few, the target's labelled ones."""
        data = self.opened.data
        found: dict[str, list[int]] = {name: [] for name in data.classes.names}
        # Of a source that is an earlier run, only features are left.
        for domain in filter(None, (None if data.earlier else data.source, data.labelled)):
            for index, numbers in enumerate(found.values()):
                rows = np.flatnonzero(domain.labels == index)[: _EXAMPLES - len(numbers)]
                numbers += [self.pictures.add(domain, row) for row in rows]
        return found
