"""The images that a run asks its user to label: the audit, to score by, and those to learn from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keras_cbp import progress, storage
from keras_cbp.data import answers, cache
from keras_cbp.data.reading import domains, tables
from keras_cbp.data.reading.domains import Domain
from keras_cbp.deploy import evidence
from keras_cbp.errors import InputError
from keras_cbp.runs import contents
from keras_cbp.tasks.adaptation.data import Data

TO_LABEL = 50
_AUDIT = 50
_PICTURES = "to_label"


@dataclass
class Audit:
    """A random sample of the target, apart from the images trained on."""

    rows: np.ndarray
    labels: np.ndarray  # `UNKNOWN` where the user has not answered.

    def mask(self, data: Data) -> np.ndarray:
        """The target's rows that are in it, and their copies."""
        return np.isin(data.target_digests, data.target_digests[self.rows])


def audit(run: Path, data: Data) -> Audit:
    """The one that the user has begun, or else a new one."""
    file = run / contents.AUDIT
    if contents.is_filled_in(file):
        try:
            return _read_audit(file, data)
        except InputError as error:
            progress.say(f"The audit is not used. {error}")
    order = np.random.default_rng(1).permutation(len(data.target))
    unseen = [row for row in order if data.target_digests[row] not in data.trained_on]
    # Half of a small target is left to learn from.
    rows = np.array(unseen[: min(_AUDIT, (len(order) + 1) // 2)], int)
    return Audit(rows, np.full(len(rows), answers.UNKNOWN))


def _read_audit(file: Path, data: Data) -> Audit:
    listing = domains.list_images(str(file), "labelled set", data.classes)
    labels = {name: answers.index(label, data.classes) for name, label in listing.labels.items()}
    for name, label in listing.labels.items():
        if label and labels[name] == answers.UNKNOWN:
            raise InputError(f"'{label}' in {file} is no class.")
    images = domains.load([listing], None, data.frame, as_listed=True)
    rows = {digest: row for row, digest in enumerate(data.target_digests.tolist())}
    found = {
        rows[digest]: labels[name]
        for name, digest in zip(images.names, images.digests, strict=True)
        if digest in rows and digest not in data.trained_on
    }
    return Audit(np.array(list(found), int), np.array(list(found.values()), int))


def write_table(
    file: Path, run: Path, domain: Domain, rows: Iterable[int], labels: list[str] | None = None
) -> None:
    """It shows no prediction, so as not to sway whoever labels."""
    paths = [picture(run, domain, row) for row in rows]
    tables.write_rows(file, ("path", "label"), zip(paths, labels or [""] * len(paths), strict=True))


def picture(run: Path, domain: Domain, row: int) -> str:
    """An image's path. One from an array is first written into the run, where the path starts."""
    if evidence.is_file(domain.names[row]):
        return domain.names[row]
    pixels = domain.images[np.array([row])][0]
    path = f"{_PICTURES}/{cache.pixel_digest(pixels)[:16]}.png"
    if not (run / path).exists():
        (run / _PICTURES).mkdir(exist_ok=True)
        with storage.atomic(run / path, durable=False) as partial:
            Image.fromarray(pixels).save(partial)
    return path
