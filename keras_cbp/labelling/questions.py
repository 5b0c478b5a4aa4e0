"""What teaching and the audit share: images that are asked for one by one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any


class Questions(ABC):
    def __init__(self) -> None:
        # This sitting's, in order, by the picture's number. None is a skip.
        self.answers: dict[int, str | None] = {}

    @property
    def waiting(self) -> list[int]:
        return [number for number in self._asked() if number not in self.answers]

    @property
    def labels(self) -> dict[int, str]:
        return {number: label for number, label in self.answers.items() if label is not None}

    def answer(self, label: str | None) -> None:
        """For the first image that waits. If the disk refuses, that image still waits."""
        number = self.waiting[0]
        if label is not None:
            self._write(number, label)
        self.answers[number] = label

    def undo(self) -> None:
        number, label = next(reversed(self.answers.items()))
        if label is not None:
            self._erase(number)
        del self.answers[number]

    def state(self) -> dict[str, Any]:
        last = next(reversed(self.answers.items()), None)
        return {
            "waiting": self.waiting[:3],
            "last": last and {"image": last[0], "label": last[1]},
            "skipped": len(self.answers) - len(self.labels),
        }

    @abstractmethod
    def _asked(self) -> Sequence[int]: ...

    @abstractmethod
    def _write(self, number: int, label: str) -> None: ...

    @abstractmethod
    def _erase(self, number: int) -> None: ...
