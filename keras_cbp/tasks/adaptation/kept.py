"""What a run on frozen features keeps, so that a later one needs none of its images."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keras_cbp import storage
from keras_cbp.data import cache
from keras_cbp.data.reading.classes import Classes
from keras_cbp.data.reading.domains import Domain
from keras_cbp.deploy import evidence
from keras_cbp.errors import InputError

FILE = "source.npz"
_MOST_SOURCE = 20_000
_MOST_TARGET = 1000


@dataclass
class Kept:
    """The `images` of its domains are features."""

    run: Path
    classes: Classes
    features_kind: str
    source: Domain | None
    labelled: Domain | None
    target: np.ndarray  # A sample, to measure drift by.
    trained_on: set[str]


def write(
    path: Path,
    classes: Classes,
    features_kind: str,
    source: tuple[np.ndarray, np.ndarray] | None,
    labelled: Domain | None,
    target: np.ndarray,
) -> None:
    """`source` is its features and labels."""
    arrays = {"target": target[_sample(np.zeros(len(target)), _MOST_TARGET)]}
    if source:
        rows = _sample(source[1], _MOST_SOURCE // len(classes) + 1)
        arrays |= {"source": source[0][rows], "source_labels": source[1][rows]}
    if labelled:
        arrays |= {
            "labelled": labelled.images[np.arange(len(labelled))],
            "labelled_labels": labelled.labels,
            "labelled_digests": np.array(labelled.digests),
        }
    about = {"classes": classes.names, "aliases": classes.aliases, "features": features_kind}
    with storage.atomic(path) as partial:
        np.savez(partial, allow_pickle=False, about=json.dumps(about), **arrays)


def _sample(labels: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` of each class. Rows are in the order of their digests, which is random."""
    return np.sort(np.concatenate([np.flatnonzero(labels == k)[:most] for k in np.unique(labels)]))


def read(run: Path) -> Kept:
    if not ((run / FILE).is_file() and (run / "metrics.json").is_file()):
        raise InputError(
            f"The run {run} has kept no features of its source, as a finished run on a frozen "
            "backbone does. Give --source the labelled images, or the run that taught this one."
        )
    try:
        with np.load(run / FILE, allow_pickle=False) as file:
            about = json.loads(str(file["about"]))
            source, labelled = (_domain(file, role, run) for role in ("source", "labelled"))
            return Kept(
                run,
                Classes(about["classes"], about["aliases"]),
                about["features"],
                source,
                labelled,
                file["target"],
                evidence.trained_on(run, None),
            )
    except ValueError, KeyError, EOFError, zipfile.BadZipFile:
        raise InputError(f"{run / FILE} is damaged.") from None


def _domain(file: np.lib.npyio.NpzFile, role: str, run: Path) -> Domain | None:
    if role not in file:
        return None
    features, named = file[role], f"{role}_digests"
    digests = (
        file[named].tolist() if named in file else [cache.digest(f.tobytes()) for f in features]
    )
    names = [f"{run / FILE}[{row}]" for row in range(len(features))]
    return Domain(features, names, digests, file[f"{role}_labels"])
