"""Indexable collections of equally sized images, from files or from arrays."""

import os
import struct
from collections.abc import Sequence
from itertools import batched
from typing import Any, Protocol

import numpy as np

from keras_cbp import progress
from keras_cbp.data import cache, parallel
from keras_cbp.data.reading.decoding import VERSION, UnreadableImage, decode, resize
from keras_cbp.settings.augmentation import Frame

_STAMP = struct.Struct("qqqq")
_HEADER = _STAMP.size + 32
_RESIZED_IN_MEMORY = 300 * 10**6


class Rows(Protocol):
    """Whatever gives a stacked array for an array of indices, as NumPy arrays do."""

    def __len__(self) -> int: ...

    def __getitem__(self, indices: Any, /) -> np.ndarray: ...


class DecodedFiles:
    """The cache's entries for a set of files."""

    def __init__(self, paths: Sequence[str], frame: Frame, only_read: bool = False) -> None:
        self._frame, size = frame, frame.size
        # Keyed below their common folder, lists of the same files and links to them share entries.
        folders = {os.path.dirname(path) for path in paths}
        self._origin = os.path.commonpath(list(folders)) if folders else ""
        about = f"{os.path.realpath(self._origin)} at {size[0]} x {size[1]}"
        about += ", cropped" if frame.keep_aspect else ""
        entry_size = _HEADER + 3 * size[0] * size[1]
        self._cached = cache.CacheFolder("images", about, entry_size, only_read)

    def pixels(self, path: str, if_unchanged: bool = False) -> np.ndarray:
        """Decoded anew if there is no entry, or `if_unchanged` and the file is newer."""
        entry = self._cached.read(self._key(path))
        if entry and (not if_unchanged or entry.startswith(_stamp(path))):
            return np.frombuffer(entry, "uint8", offset=_HEADER).reshape(*self._frame.size, 3)
        return decode(path, self._frame)

    def known_digest(self, path: str) -> str | None:
        header = self._cached.read(self._key(path), _HEADER)
        if header and header.startswith(_stamp(path)):
            return header[_STAMP.size :].decode()
        return None

    def admit(self, path: str) -> str:
        """Returns the digest of the pixels."""
        key, stamp = self._key(path), _stamp(path)
        # A stale entry must go even if there is no room for its successor.
        self._cached.discard(key)
        pixels = decode(path, self._frame).tobytes()
        digest = cache.digest(pixels)
        self._cached.write(key, stamp + digest.encode() + pixels)
        return digest

    def _key(self, path: str) -> str:
        return cache.digest(path.removeprefix(self._origin))


class FileImages:
    """Files decoded once into the cache. Those that do not fit there are decoded on use."""

    def __init__(self, paths: Sequence[str], frame: Frame) -> None:
        self.frame, self._decoded = frame, DecodedFiles(paths, frame)
        self.paths: list[str] = []
        self.digests: list[str] = []
        self.skipped: dict[str, str] = {}
        found = {path: self._decoded.known_digest(path) for path in paths}
        new = [path for path, digest in found.items() if digest is None]
        with progress.bar("Reading images", len(new)) as advance:
            for decoded in parallel.ahead(self._admit, batched(new, 16, strict=False)):
                found.update(decoded)
                advance(len(decoded))
        for path, digest in found.items():
            if digest is not None:
                self.paths.append(path)
                self.digests.append(digest)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        return np.stack([self._decoded.pixels(self.paths[index]) for index in indices])

    def _admit(self, paths: Sequence[str]) -> dict[str, str | None]:
        digests: dict[str, str | None] = dict.fromkeys(paths)
        for path in paths:
            try:
                digests[path] = self._decoded.admit(path)
            except UnreadableImage as reason:
                self.skipped[path] = str(reason)
        return digests


def _stamp(path: str) -> bytes:
    try:
        status = os.stat(path)
    except OSError:
        return _STAMP.pack(VERSION, -1, -1, -1)
    # Copying tools preserve the modification time, but not the change time.
    return _STAMP.pack(VERSION, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class ArrayImages:
    """uint8 arrays, resized at once when the result is small and on use otherwise."""

    def __init__(self, arrays: Any, frame: Frame) -> None:
        self.frame, size = frame, frame.size
        self._arrays = arrays
        if len(arrays) * 3 * size[0] * size[1] <= _RESIZED_IN_MEMORY:
            self._arrays = self[np.arange(len(arrays))]

    def __len__(self) -> int:
        return len(self._arrays)

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        if isinstance(self._arrays, np.ndarray) and self._arrays.shape[1:] == (*self.frame.size, 3):
            return self._arrays[indices]
        return np.stack([resize(self._arrays[index], self.frame) for index in indices])


class Selection:
    """Chosen rows of several collections, in a chosen order."""

    def __init__(self, parts: Sequence[Rows], chosen: np.ndarray) -> None:
        self._parts = parts
        self._chosen = chosen
        self._starts = np.cumsum([0, *map(len, parts)])

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, indices: np.ndarray) -> np.ndarray:
        rows = self._chosen[indices]
        if len(self._parts) == 1:
            return self._parts[0][rows]
        owners = np.searchsorted(self._starts, rows, side="right") - 1
        return np.concatenate(
            [
                self._parts[owner][np.array([row - self._starts[owner]])]
                for owner, row in zip(owners, rows, strict=True)
            ]
        )
