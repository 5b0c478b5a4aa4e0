"""The solver's heads in a file of their own, which opens without Keras."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from keras_cbp import storage
from keras_cbp.errors import InputError
from keras_cbp.solvers.head import Head
from keras_cbp.solvers.outliers import Familiarity
from keras_cbp.solvers.probe import Linear

FILE = "heads.npz"


def write(path: Path, heads: Mapping[str, Head | None]) -> None:
    """By role. Nothing is written for networks that were trained."""
    arrays: dict[str, Any] = {}
    for role, head in heads.items():
        if head is None:
            return
        parts = {"centre": head.centre, "radius": head.radius, **head.logits._asdict()}
        parts |= vars(head.familiarity) if head.familiarity else {}
        if head.rejection:
            parts["rejection_kernel"], parts["rejection_bias"] = head.rejection
        arrays |= {f"{role}/{name}": each for name, each in parts.items() if each is not None}
    with storage.atomic(path) as partial:
        np.savez(partial, allow_pickle=False, **arrays)


def read(path: Path) -> dict[str, Head]:
    roles: dict[str, dict[str, np.ndarray]] = {}
    try:
        with np.load(path, allow_pickle=False) as file:
            for key, values in file.items():
                role, name = key.split("/")
                roles.setdefault(role, {})[name] = values
        return {role: _head(parts) for role, parts in roles.items()}
    except ValueError, KeyError, EOFError, zipfile.BadZipFile:
        raise InputError(f"{path} is damaged. Delete it; model.keras holds the same.") from None


def _head(parts: Mapping[str, np.ndarray]) -> Head:
    rejects = "rejection_kernel" in parts
    return Head(
        parts["centre"],
        Linear(parts["kernel"], parts["bias"]),
        Familiarity(parts["anchors"], float(parts["threshold"])) if "anchors" in parts else None,
        Linear(parts["rejection_kernel"], parts["rejection_bias"]) if rejects else None,
        float(parts["radius"]) if "radius" in parts else None,
    )
