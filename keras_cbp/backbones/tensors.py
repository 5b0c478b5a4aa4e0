"""Single tensors, or rows of one, from safetensors files that need not be whole on disk."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np

from keras_cbp.backbones.hub import RemoteFile, Span
from keras_cbp.errors import InputError

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": ml_dtypes.bfloat16}
_LONGEST_HEADER = 10**8


@dataclass(frozen=True)
class _Entry:
    file: Path | RemoteFile
    dtype: str
    shape: tuple[int, ...]
    span: Span

    def row(self, number: int) -> _Entry:
        size = (self.span[1] - self.span[0]) // self.shape[0]
        start = self.span[0] + number * size
        return _Entry(self.file, self.dtype, self.shape[1:], (start, start + size))

    def read(self) -> np.ndarray:
        values = np.frombuffer(_read(self.file, self.span), _TYPES[self.dtype])
        return values.reshape(self.shape).astype("float32", copy=False)


class Tensors:
    """The tensors whose names start with `prefix`, by the rest of their names, in float32."""

    def __init__(self, files: Iterable[Path | RemoteFile], prefix: str = "") -> None:
        self._prefix = prefix
        self._entries = {
            name.removeprefix(prefix): entry
            for file in files
            for name, entry in _contents(file).items()
            if name.startswith(prefix)
        }

    def __bool__(self) -> bool:
        return bool(self._entries)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> np.ndarray:
        return self._entry(name).read()

    def shape(self, name: str) -> tuple[int, ...]:
        return self._entry(name).shape

    def rows(self, name: str, numbers: np.ndarray) -> np.ndarray:
        """`self[name][numbers]`, reading no other rows."""
        distinct, places = np.unique(numbers, return_inverse=True)
        return np.stack([self._entry(name).row(int(each)).read() for each in distinct])[places]

    def fetch(self, what: str, only_rows: dict[str, np.ndarray] | None = None) -> None:
        """Download at once what is not on disk: all tensors, or of those named only some rows."""
        entries = dict(self._entries)
        wanted: list[_Entry] = []
        for name, numbers in (only_rows or {}).items():
            wanted += map(entries.pop(name).row, np.unique(numbers).tolist())
        wanted += entries.values()
        for file in {entry.file for entry in wanted}:
            if isinstance(file, RemoteFile):
                file.fetch([entry.span for entry in wanted if entry.file is file], what)

    def _entry(self, name: str) -> _Entry:
        if name not in self._entries:
            raise InputError(f"The backbone's weights have no {self._prefix}{name}.")
        return self._entries[name]


def _contents(file: Path | RemoteFile) -> dict[str, _Entry]:
    size = file.stat().st_size if isinstance(file, Path) else math.inf
    damaged = InputError(
        f"{file if isinstance(file, Path) else file.folder} cannot be loaded: it is damaged or "
        "cut short. Delete it and download it again."
    )
    start = 8 + int.from_bytes(_read(file, (0, 8)), "little")
    if not 8 < start <= min(size, _LONGEST_HEADER):
        raise damaged
    header = _read(file, (8, start))
    try:
        entries = {
            name: _Entry(file, each["dtype"], tuple(each["shape"]), (start + first, start + last))
            for name, each in json.loads(header).items()
            if name != "__metadata__"
            for first, last in [each["data_offsets"]]
        }
    except ValueError, LookupError, TypeError, AttributeError:
        raise damaged from None
    if any(entry.span[1] > size for entry in entries.values()):
        raise damaged
    return {name: entry for name, entry in entries.items() if entry.dtype in _TYPES}


def _read(file: Path | RemoteFile, span: Span) -> bytes:
    if isinstance(file, RemoteFile):
        return file.read(span)
    with file.open("rb") as stream:
        stream.seek(span[0])
        return stream.read(span[1] - span[0])
