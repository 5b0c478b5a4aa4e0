"""The run folder: who may write it, and when it is resumed, refused or replaced."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from keras_cbp import storage
from keras_cbp.data.reading import label_files
from keras_cbp.errors import InputError
from keras_cbp.settings import recipes, yaml_files
from keras_cbp.settings.recipe import Recipe

FORMAT_VERSION = 1

# `metrics.json` marks a finished run, so it is written last and removed first.
_FILES = (
    "metrics.json", "checkpoints", "tensorboard", "model.keras", "baseline.keras", "model.json",
    "predictions.csv", "history.json", "embeddings.npz", "report.html", "samples.png",
    "skipped.csv", "audit.csv", "audit", "recipe.yaml", "run.json",
)  # fmt: skip
_CHOICES = "Choose another folder with --out, or replace this run with --overwrite."


class AlreadyFinished(Exception):
    """The folder holds this very run, complete."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a folder against other processes. The system frees the lock if this one dies."""
    is_new = not path.exists()
    lock = filelock.FileLock(path / ".lock", timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        storage.write_text(path / f"{storage.PARTIAL}probe", "")
    except filelock.Timeout:
        raise InputError(
            f"Another process is using {path}. Wait, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write to {path}: {error.strerror}. Choose another --out."
        ) from None
    try:
        for leftover in (
            *path.glob(f"{storage.PARTIAL}*"),
            *path.glob(f"checkpoints/{storage.PARTIAL}*"),
        ):
            storage.remove(leftover)
        yield
    finally:
        unused = is_new and {entry.name for entry in path.iterdir()} <= {".lock"}
        lock.release()
        if unused:
            with suppress(OSError):
                (path / ".lock").unlink(missing_ok=True)
                path.rmdir()


def read_versioned(path: Path) -> dict[str, Any]:
    content = storage.read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("format_version"), int):
        raise InputError(f"{path} was not written by keras-cbp.")
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} comes from a newer keras-cbp. Upgrade to open it.")
    return content


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    storage.write_json(path, {"format_version": FORMAT_VERSION, **content})


class RunFolder:
    """Nothing in it changes before `begin`, so that bad input never costs an earlier run."""

    def __init__(self, path: Path, recipe: Recipe, overwrite: bool) -> None:
        self.path, self._recipe = path, recipe
        self._earlier = None
        if overwrite:
            return
        if (path / "run.json").exists():
            self._earlier = read_versioned(path / "run.json")
            stored = Recipe.read(self._earlier["recipe"])
            old, new = (recipes.flatten(each.dump()) for each in (stored, recipe))
            for key in (key for key in new if old.get(key) != new[key] and key != "data_help"):
                raise InputError(
                    f"{path} holds a run with other settings ({key} was {old.get(key)}, and is "
                    f"now {new[key]}). {_CHOICES}"
                )
        elif taken := [name for name in self._replaceable() if (path / name).exists()]:
            raise InputError(f"{path} already holds {taken[0]}. {_CHOICES}")

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def begin(self, data: str) -> None:
        """Start or resume, given a fingerprint of everything that the run reads."""
        if self._earlier is None:
            for name in self._replaceable():
                storage.remove(self / name)
            write_versioned(self / "run.json", {"data": data, "recipe": self._recipe.dump()})
        elif self._earlier["data"] != data:
            raise InputError(f"The data have changed since the run in {self.path}. {_CHOICES}")
        elif (self / "metrics.json").exists():
            raise AlreadyFinished
        storage.write_text(self / "recipe.yaml", yaml_files.render(self._recipe.dump()))
        (self / "checkpoints").mkdir(exist_ok=True)

    def _replaceable(self) -> list[str]:
        """An audit that the user has touched is their work, and outlives the run."""
        try:
            untouched = not label_files.has_labels(self / "audit.csv")
        except InputError:
            untouched = False
        except FileNotFoundError:
            untouched = True
        return [name for name in _FILES if untouched or not name.startswith("audit")]
