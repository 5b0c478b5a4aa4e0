"""The answers to score by.

The label column holds only what the saved model can be scored on, so that `evaluate` accepts the
file at any moment. A class that the model lacks is "none of these" there, and its name waits in
the column `new_class` until the model has learned it.
"""

from pathlib import Path
from typing import Any

from keras_cbp.data import answers
from keras_cbp.data.reading import domains
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.locating import locate
from keras_cbp.deploy.stored import open_model
from keras_cbp.errors import InputError, suggest
from keras_cbp.labelling import sheets
from keras_cbp.labelling.opening import Opened
from keras_cbp.labelling.pictures import Pictures
from keras_cbp.labelling.questions import Questions
from keras_cbp.runs import contents
from keras_cbp.tasks.adaptation import asking
from keras_cbp.tasks.adaptation.data import Data


class Audit(Questions):
    """It asks for the rows of `audit.csv` that have no label, in their order."""

    def __init__(self, opened: Opened, pictures: Pictures) -> None:
        super().__init__()
        run, data = opened.run, opened.data
        self._file, self._classes = run / contents.AUDIT, open_model(run).classes
        if not self._file.exists():
            asking.write_table(self._file, run, data.target, asking.audit(run, data).rows)
        match_model(run)
        rows = sheets.read(self._file)
        self.new_classes = [name for row in rows.values() if (name := _new_class(row))]
        self.digests: set[str] = set()
        self._paths: dict[int, str] = {}
        self._answered_earlier = 0
        if rows:
            self._read(list(rows), data, pictures)

    def _read(self, written: list[str], data: Data, pictures: Pictures) -> None:
        listing = domains.list_images(str(self._file), "labelled set", data.classes)
        for label in filter(None, listing.labels.values()):
            if answers.index(label, data.classes) == answers.UNKNOWN:
                hint = suggest(label, data.classes.names)
                raise InputError(f"'{label}' in {self._file} is no class. {hint}")
        paths = dict(zip(locate(written, self._file), written, strict=True))
        images = domains.load([listing], None, data.frame, as_listed=True)
        self.digests = set(images.digests)
        for row, name in enumerate(images.names):
            if images.digests[row] in data.trained_on:
                continue
            if listing.labels[name]:
                self._answered_earlier += 1
            else:
                self._paths[pictures.add(images, row)] = paths[name]

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "labels": self._answered_earlier + len(self.labels),
            "done": self._answered_earlier + len(self.answers),
            "of": self._answered_earlier + len(self._paths),
        }

    def _asked(self) -> list[int]:
        return list(self._paths)

    def _write(self, number: int, label: str) -> None:
        scored = _scored_as(label, self._classes)
        new = "" if scored == label else label
        sheets.write(self._file, self._paths[number], label=scored, new_class=new)

    def _erase(self, number: int) -> None:
        sheets.write(self._file, self._paths[number], label="", new_class="")


def match_model(run: Path) -> None:
    """Move new classes into the label column if the model has them, and out of it if not."""
    file, classes = run / contents.AUDIT, open_model(run).classes
    for path, row in sheets.read(file).items():
        if (name := _new_class(row)) and row["label"] != _scored_as(name, classes):
            sheets.write(file, path, label=_scored_as(name, classes))


def _new_class(row: dict[str, str]) -> str | None:
    """None once the user has written another label into the row."""
    name = row.get("new_class")
    return name if row.get("label") in (name, answers.NONE) else None


def _scored_as(name: str, classes: Classes) -> str:
    return name if classes.index(name) >= 0 else answers.NONE
