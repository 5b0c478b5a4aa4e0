"""The files of a run folder, and which of them may be removed.

Only what the product wrote is removed. A file that users edit goes only if it is as it was written.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from keras_cbp import progress, storage
from keras_cbp.data import cache
from keras_cbp.data.reading import tables
from keras_cbp.errors import InputError

AUDIT = "audit.csv"
LEARNED_LABELS = "learned_labels.csv"
ANSWERS = "answers.csv"  # The labelling page's. No run replaces it.
CHECKPOINTS = ("checkpoints/model.npz", "checkpoints/baseline.npz")
CURVES = ("tensorboard", "tensorboard/baseline")

_EDITABLE = (
    "predictions.csv", "to_label.csv", LEARNED_LABELS, "changed.csv", "skipped.csv", "recipe.yaml",
)  # fmt: skip
# `metrics.json` marks a finished run, so it is written last and removed first.
_OTHERS = (
    "metrics.json", *CHECKPOINTS, "model.keras", "baseline.keras", "model.json", "history.json",
    "embeddings.npz", "trained_on.npy", "source.npz", "guesses.npz", "heads.npz",
    "report.html", "samples.png",
)  # fmt: skip
_EVENTS = re.compile(r"events\.out\.tfevents\.\d+\.\d{6}\.\d+")


def in_the_way(folder: Path) -> list[str]:
    """What a folder that holds no run has under the names of a run's files."""
    names = [name.partition("/")[0] for name in (*_OTHERS, *_EDITABLE, *CURVES)]
    names += [] if is_filled_in(folder / AUDIT) else [AUDIT]
    return [name for name in names if (folder / name).exists() or (folder / name).is_symlink()]


def digests(folder: Path) -> dict[str, str]:
    present = (name for name in _EDITABLE if (folder / name).is_file())
    return {name: cache.digest((folder / name).read_bytes()) for name in present}


def is_filled_in(table: Path) -> bool:
    """Whether a table that was written as `path,label` with paths alone now holds more."""
    try:
        header, *rows = (cells for _, cells in tables.read_rows(table, lambda cells: True))
    except FileNotFoundError:
        return False
    except InputError, ValueError:
        return True
    return header != ["path", "label"] or any(any(cells[1:]) for cells in rows)


def remove_curves(folder: Path) -> None:
    for file in folder.glob("events.out.tfevents.*"):
        if _EVENTS.fullmatch(file.name):
            file.unlink()


def clear(folder: Path, disposable: Mapping[str, str]) -> None:
    """Remove a run. Editable files that lack their digest in `disposable` get another name."""
    for name in _OTHERS:
        (folder / name).unlink(missing_ok=True)
    for name, digest in digests(folder).items():
        if disposable.get(name) == digest:
            (folder / name).unlink()
        else:
            progress.say(f"Kept {name} as {storage.set_aside(folder / name)}.")
    if not is_filled_in(folder / AUDIT):
        (folder / AUDIT).unlink(missing_ok=True)
    for name in (*CURVES[::-1], "checkpoints"):
        remove_curves(folder / name)
        with suppress(OSError):  # The user has files in it.
            (folder / name).rmdir()


def move(origin: Path, folder: Path) -> None:
    """Move a finished run into a cleared folder."""
    files = [file for file in origin.rglob("*") if file.is_file()]
    for file in sorted(
        files, key=lambda file: (file.name != "run.json", file.name == "metrics.json")
    ):
        place = folder / file.relative_to(origin)
        if not (file.name == AUDIT and place.exists()):
            place.parent.mkdir(parents=True, exist_ok=True)
            file.replace(place)
    storage.remove(origin)
