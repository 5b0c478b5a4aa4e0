"""The run folder: when it is resumed, refused, updated or replaced."""

import itertools
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from keras_cbp import storage
from keras_cbp.data import cache
from keras_cbp.errors import InputError
from keras_cbp.runs import contents
from keras_cbp.settings import recipes, schemas, yaml_files
from keras_cbp.settings.recipe import Recipe

_NEXT = ".next-run"
_CHOICES = "Choose another folder with --out, or replace this run with --overwrite."
# A change of these settings is no other run: the first is only a message, and labels are added.
_FREE_KEYS = ("data_help", "labels", "new_classes")
_FIXED = {
    "teacher": "The teacher has",
    "data": "The data have",
    "weights": "The backbone's weights have",
    "code": "The method's code has",
}

Record = dict[str, Any]


class AlreadyFinished(Exception):
    """The folder holds this very run, complete."""


@dataclass(frozen=True)
class Inputs:
    """Digests of everything that a run reads besides its settings."""

    data: str
    weights: str = ""
    labels: str = ""  # The target's, to learn from.
    teacher: str = ""
    # These two change the outputs, and nothing that is learned.
    scoring: str = ""
    names: str = ""
    precision: str | None = None  # Of frozen features. It is kept, so it is never compared.


class RunFolder:
    """`folder / name` is where the run writes that file.

    A run that replaces another works in a hidden folder until it is finished, so that neither bad
    input nor an interruption costs the earlier one.
    """

    def __init__(self, path: Path, recipe: Recipe, overwrite: bool) -> None:
        self.path = self._work = path
        self.recipe, self._overwrite = recipe, overwrite
        self.scoring_changed = False
        self._earlier = _read_record(path)
        self._record: Record = {}
        if self._earlier is None:
            for name in contents.in_the_way(path):
                raise InputError(
                    f"{path} already holds {name}, and no run. Choose another folder with --out."
                )
        elif self._continued and (difference := self._difference(self._earlier)):
            raise InputError(f"{path} holds a run with other settings ({difference}). {_CHOICES}")

    def __truediv__(self, name: str) -> Path:
        return self._work / name

    @property
    def earlier_labels(self) -> Path | None:
        """What the run that this one updates has learned from."""
        file = self.path / contents.LEARNED_LABELS
        return file if self._continued.get("labels") and file.exists() else None

    @property
    def earlier_precision(self) -> str | None:
        """Of the frozen features that this run goes on with."""
        waiting = _read_record(self.path / _NEXT) if self._overwrite else None
        return precision_in(
            waiting if waiting and not self._difference(waiting) else self._continued
        )

    @property
    def _continued(self) -> Record:
        """The record of the run that this one must agree with, if there is one."""
        return self._earlier or {} if _has_progress(self.path) and not self._overwrite else {}

    def begin(self, inputs: Inputs) -> None:
        """Start or resume. Nothing in the folder changes before this."""
        own = self.recipe.own_method
        self._record = asdict(inputs) | {"code": _code_digest(own) if own else ""}
        for key in (key for key in _FIXED if self._changed(self._continued, key)):
            raise InputError(f"{_FIXED[key]} changed since the run in {self.path}. {_CHOICES}")
        is_same, is_finished = self._learns_as(self._earlier), (self.path / "metrics.json").exists()
        if _has_progress(self.path) and (is_finished or not is_same):
            self._work = self.path / _NEXT
            if is_same and not self._overwrite:
                return self._begin_rescoring()
        found = _read_record(self._work)
        if found and self._learns_as(found):
            self.scoring_changed = self._changed(found, "scoring")
            storage.remove_partials(self / "checkpoints")
            return self._write_record(found.get("files", {}))
        if self._work != self.path:
            storage.remove(self._work)
        elif found:
            self._clear(found)
        return self._start()

    def _begin_rescoring(self) -> None:
        """The same model, with outputs for other scoring labels or other file names."""
        earlier = self._continued
        if all(earlier.get(key) == self._record[key] for key in ("scoring", "names")):
            raise AlreadyFinished
        kept = [name for name in contents.CHECKPOINTS if (self.path / name).exists()]
        if self.recipe.trains and contents.CHECKPOINTS[0] not in kept:
            raise InputError(
                f"The run in {self.path} cannot be scored again without its checkpoints. Use "
                "'evaluate' on it, or train it anew with --overwrite."
            )
        self.scoring_changed = self._changed(earlier, "scoring")
        storage.remove(self._work)
        self._start()
        for name in kept:
            with storage.atomic(self / name) as partial:
                shutil.copyfile(self.path / name, partial)

    def _start(self) -> None:
        self._work.mkdir(exist_ok=True)
        self._write_record({})
        if self.recipe.trains:
            (self / "checkpoints").mkdir(exist_ok=True)
        storage.write_text(self / "recipe.yaml", yaml_files.render(self.recipe.dump()))
        self._write_record(contents.digests(self._work))

    def finish(self, metrics: dict[str, Any]) -> None:
        self._write_record(contents.digests(self._work))
        storage.write_versioned(self / "metrics.json", metrics)
        if self._work != self.path:
            self._clear(self._earlier or {})
            contents.move(self._work, self.path)
            self._work = self.path

    def _clear(self, record: Record) -> None:
        disposable = dict(record.get("files", {}))
        if self._overwrite and self._changed(record, "labels"):
            # This may be the only copy of labels that the new run is not given.
            disposable.pop(contents.LEARNED_LABELS, None)
        contents.clear(self.path, disposable)

    def _write_record(self, files: dict[str, str]) -> None:
        record = self._record | {"files": files, "recipe": self.recipe.dump()}
        storage.write_versioned(self / "run.json", record)

    def _changed(self, record: Record, key: str) -> bool:
        """What an earlier format did not record counts as unchanged."""
        return record.get(key, self._record[key]) != self._record[key]

    def _learns_as(self, record: Record | None) -> bool:
        return (
            record is not None
            and record.get("labels", "") == self._record["labels"]
            and not any(self._changed(record, key) for key in _FIXED)
            and not self._difference(record)
        )

    def _difference(self, record: Record) -> str | None:
        name, own = record["recipe"]["method"]["name"], self.recipe.own_method
        if name != self.recipe.method_name:
            return f"method.name was {name}, and is now {self.recipe.method_name}"
        try:
            stored = _recipe_in(record, own)
        except InputError as error:
            return str(error)
        old, new = (recipes.flatten(each.dump()) for each in (stored, self.recipe))
        for key in (key for key in new if old.get(key) != new[key] and key not in _FREE_KEYS):
            return f"{key} was {old.get(key)}, and is now {new[key]}"
        return None


def precision_in(record: Record) -> str | None:
    """Format 1 did not record it, and knew no other than the backend's."""
    if not record:
        return None
    return record.get("precision", record["recipe"].get("backbone", {}).get("precision"))


def stored_recipe(run: Path, own_method: type | None = None) -> Recipe:
    """The settings that a run was made with."""
    record = _read_record(run)
    if record is None:
        raise InputError(f"{run} is not a run folder. Give the folder that fit wrote.")
    return _recipe_in(record, own_method)


def _recipe_in(record: Record, own_method: type | None) -> Recipe:
    content = schemas.migrated(record["recipe"])
    if own_method:
        content = content | {"method": content["method"] | {"name": own_method}}
    return schemas.read(content)


def _read_record(folder: Path) -> Record | None:
    file = folder / "run.json"
    if not file.exists():
        return None
    record = storage.read_versioned(file)
    match record:
        case {"data": str(), "recipe": {"method": {"name": str()}}}:
            return record
    raise InputError(f"{file} was not written by keras-cbp.")


def _has_progress(folder: Path) -> bool:
    names = ("metrics.json", "model.keras", *contents.CHECKPOINTS)
    return any((folder / name).exists() for name in names)


def _code_digest(method: type) -> str:
    """Changes when a user edits their method. Its source may not exist, as in a notebook."""

    def described(value: Any) -> Any:
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, [described(each) for each in value.co_consts]
        return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)

    own = itertools.takewhile(lambda kind: "keras_cbp." not in kind.__module__, method.__mro__)
    functions = (getattr(each, "fget", each) for kind in own for each in vars(kind).values())
    return cache.digest(str([described(f.__code__) for f in functions if hasattr(f, "__code__")]))
