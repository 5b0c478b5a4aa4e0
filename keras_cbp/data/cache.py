"""The disk cache: folders of small files, within one budget.

The cache's root may hold a user's files too. A folder is the cache's own only if it is named by
the digest of its `about.txt`, and nothing else is ever counted or deleted.
"""

import hashlib
import math
import os
import shutil
import struct
import threading
import uuid
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from keras_cbp import storage
from keras_cbp.errors import InputError

if TYPE_CHECKING:
    import numpy as np

DEFAULT_BUDGET_GB = 20.0
_LARGEST_BUDGET_GB = 10**6
_ABOUT = "about.txt"
_DIGEST_LENGTH = 32
_SPARE_DISK = 10**9
# The start of an entry has a checksum of its own, so that it can be read without the rest.
_START = 64
_CHECKSUMS = struct.Struct("<II")
_in_use: set[Path] = set()


def root() -> Path:
    return Path(os.environ.get("KERAS_CBP_CACHE") or platformdirs.user_cache_dir("keras-cbp"))


def budget() -> int:
    given = os.environ.get("KERAS_CBP_CACHE_GB") or DEFAULT_BUDGET_GB
    try:
        gigabytes = float(given)
    except ValueError:
        gigabytes = math.nan
    if not 0 <= gigabytes <= _LARGEST_BUDGET_GB:
        raise InputError(
            f"KERAS_CBP_CACHE_GB must be a number from 0 to {_LARGEST_BUDGET_GB}, not '{given}'."
        )
    return int(gigabytes * 1e9)


def digest(content: bytes | str) -> str:
    content = os.fsencode(content) if isinstance(content, str) else content
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def pixel_digest(pixels: np.ndarray) -> str:
    return digest(pixels.tobytes())


@dataclass(frozen=True)
class Usage:
    folder: Path
    about: str
    size: int
    last_used: float


def usage() -> list[Usage]:
    """Every folder of the cache's own, the least recently used first."""
    found = []
    for about in root().glob(f"*/{'[0-9a-f]' * _DIGEST_LENGTH}*/{_ABOUT}"):
        folder = about.parent
        with suppress(OSError):  # Another process may be evicting it.
            text = about.read_bytes()
            if folder.name.partition(".")[0] == digest(text) and not folder.is_symlink():
                shown = text.decode(errors="replace")
                found.append(Usage(folder, shown, _size(folder), about.stat().st_mtime))
    return sorted(found, key=lambda each: each.last_used)


def _size(folder: Path) -> int:
    size = 0
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            size += entry.stat().st_size
    return size


def clear() -> None:
    for each in usage():
        _evict(each.folder)


def _evict(folder: Path) -> None:
    # Moved away first, it cannot gain entries after it has lost its about.txt.
    with suppress(OSError):
        away = folder.rename(folder.with_suffix(f".{uuid.uuid4().hex}"))
        shutil.rmtree(away, ignore_errors=True)


class CacheFolder:
    """A missing or damaged entry, or one that is not of `entry_size`, is only ever a cache miss."""

    def __init__(
        self, kind: str, about: str, entry_size: int | None = None, only_read: bool = False
    ) -> None:
        self._about = about.encode(errors="backslashreplace")
        self._budget = budget()
        self.folder = root() / kind / digest(self._about)
        self.entry_size = entry_size
        self._prefix = f"{self.folder}{os.sep}"
        self._room: int | None = None
        self._evictable: list[Usage] = []
        self._lock = threading.Lock()
        _in_use.add(self.folder)
        if not only_read:
            # Either means that it was evicted at this moment. A write makes it again.
            with suppress(FileNotFoundError, FileExistsError):
                self._create()

    def read(self, key: str, length: int | None = None) -> bytes | None:
        """The entry, or its first `length` bytes."""
        only_start = length is not None and length <= _START
        try:
            with open(self._prefix + key, "rb", buffering=0) as file:
                size = os.fstat(file.fileno()).st_size - _CHECKSUMS.size
                if size < 0 or self.entry_size not in (None, size):
                    return None
                of_start, of_all = _CHECKSUMS.unpack(file.read(_CHECKSUMS.size))
                content = file.read(_START if only_start else size)
        except OSError:
            return None
        if _checksum(key, content) != (of_start if only_start else of_all):
            self.discard(key)
            return None
        return content[:length]

    def write(self, key: str, content: bytes) -> None:
        """Store the entry if the budget and the disk have room."""
        checksums = _CHECKSUMS.pack(_checksum(key, content[:_START]), _checksum(key, content))
        with suppress(OSError):
            if self._reserve(len(checksums) + len(content)):
                if not os.path.exists(self._prefix + _ABOUT):
                    self._create()
                with storage.atomic(self.folder / key, durable=False) as partial:
                    partial.write_bytes(checksums + content)

    def discard(self, key: str) -> None:
        with suppress(OSError):
            os.unlink(self._prefix + key)

    def _create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with storage.atomic(self.folder / _ABOUT) as partial:
            partial.write_bytes(self._about)

    def _reserve(self, size: int) -> bool:
        with self._lock:
            if self._room is None:
                folders = usage()
                free = shutil.disk_usage(root()).free - _SPARE_DISK
                self._room = min(self._budget - sum(each.size for each in folders), free)
                self._evictable = [each for each in folders if each.folder not in _in_use]
            while self._room < size and self._evictable:
                oldest = self._evictable.pop(0)
                _evict(oldest.folder)
                self._room += oldest.size
            if self._room < size:
                return False
            self._room -= size
            return True


def _checksum(key: str, content: bytes) -> int:
    """With the key in it, so that one entry cannot pass for another."""
    return zlib.crc32(content, zlib.crc32(key.encode()))
