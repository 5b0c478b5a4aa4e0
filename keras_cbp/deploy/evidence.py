"""Telling the images that a model was trained on, which never count as evidence for it.

An image is known by its pixels at the model's size, whatever its name or file format.
"""

import os
import zipfile
from pathlib import Path

import numpy as np

from keras_cbp import storage
from keras_cbp.data import cache
from keras_cbp.data.reading import domains, tables
from keras_cbp.data.reading.domains import Domain
from keras_cbp.errors import InputError
from keras_cbp.settings import places
from keras_cbp.settings.augmentation import Frame

TRAINED_ON = "trained_on.npy"
_CHUNK = 256


def is_file(name: str) -> bool:
    """The rows of arrays are named `place[row]`."""
    return not name.endswith("]")


def digests(domain: Domain) -> np.ndarray:
    found = np.array(domain.digests)
    # A file's digest is already that of its pixels; an array's is from before it was resized.
    rows = np.flatnonzero([not is_file(name) for name in domain.names])
    for start in range(0, len(rows), _CHUNK):
        chunk = rows[start : start + _CHUNK]
        found[chunk] = [cache.pixel_digest(pixels) for pixels in domain.images[chunk]]
    return found


def write_trained_on(path: Path, found: set[str]) -> None:
    with storage.atomic(path) as partial:
        np.save(partial, np.array(sorted(found), "S"))


def trained_on(run: Path, frame: Frame | None) -> set[str]:
    if not (run / TRAINED_ON).exists():
        return _of_format_1(run, frame) if frame and (run / "run.json").exists() else set()
    try:
        return set(np.load(run / TRAINED_ON, allow_pickle=False).astype(str).tolist())
    except ValueError, EOFError, zipfile.BadZipFile:
        raise InputError(f"{run / TRAINED_ON} is damaged.") from None


def _of_format_1(run: Path, frame: Frame) -> set[str]:
    """Such a run kept no digests, so its source is read again, as far as it is still there."""
    record = storage.read_versioned(run / "run.json")
    if record["format_version"] > 1:
        return set()
    source = record["recipe"]["source"]
    listings = [
        domains.list_images(spec, "labelled set")
        for spec in (source if isinstance(source, list) else [source])
        if places.is_named(spec) or os.path.exists(places.split_off(spec)[0])
    ]
    held_out = set()
    if record["recipe"]["task"] == "zero_shot" and (run / "predictions.csv").exists():
        rows = tables.read_rows(run / "predictions.csv", lambda cells: True)
        held_out = {cells[0] for _, cells in rows}
    return set(digests(domains.load(listings, None, frame, held_out))) if listings else set()
