"""The disk cache: shelves of small files, within one budget."""

import hashlib
import os
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from keras_cbp import storage
from keras_cbp.errors import InputError

DEFAULT_BUDGET_GB = 20.0
KINDS = ("images", "features", "compiled")
_ABOUT = "about.txt"
_SPARE_DISK = 10**9
_in_use: set[Path] = set()


def root() -> Path:
    return Path(os.environ.get("KERAS_CBP_CACHE") or platformdirs.user_cache_dir("keras-cbp"))


def budget() -> int:
    gigabytes = os.environ.get("KERAS_CBP_CACHE_GB", DEFAULT_BUDGET_GB)
    try:
        return int(float(gigabytes) * 1e9)
    except ValueError:
        raise InputError(f"KERAS_CBP_CACHE_GB must be a number, not '{gigabytes}'.") from None


def digest(content: bytes | str) -> str:
    content = os.fsencode(content) if isinstance(content, str) else content
    return hashlib.sha256(content).hexdigest()[:32]


@dataclass(frozen=True)
class Usage:
    folder: Path
    about: str
    size: int
    last_used: float


def usage() -> list[Usage]:
    """Every shelf, the least recently used first."""
    shelves = [
        Usage(
            about.parent,
            about.read_text(encoding="utf-8"),
            sum(entry.stat().st_size for entry in os.scandir(about.parent) if entry.name[0] != "."),
            about.stat().st_mtime,
        )
        for kind in KINDS
        for about in root().glob(f"{kind}/*/{_ABOUT}")
    ]
    return sorted(shelves, key=lambda shelf: shelf.last_used)


def clear() -> None:
    for kind in KINDS:
        storage.remove(root() / kind)


class Shelf:
    """Entries of one size. A missing or damaged entry is only ever a cache miss."""

    def __init__(self, kind: str, about: str, entry_size: int = 0) -> None:
        self.folder = root() / kind / digest(about)
        self.entry_size = entry_size
        self._prefix = f"{self.folder}{os.sep}"
        self._room: int | None = None
        self._evictable: list[Usage] = []
        self._lock = threading.Lock()
        self.folder.mkdir(parents=True, exist_ok=True)
        storage.write_text(self.folder / _ABOUT, about)
        _in_use.add(self.folder)

    def read(self, key: str, length: int | None = None) -> bytes | None:
        try:
            with open(self._prefix + key, "rb", buffering=0) as file:
                if os.fstat(file.fileno()).st_size == self.entry_size:
                    return file.read(length or self.entry_size)
        except FileNotFoundError:
            pass
        return None

    def write(self, key: str, content: bytes) -> None:
        """Store the entry if the budget and the disk have room."""
        if self._reserve():
            self.folder.mkdir(parents=True, exist_ok=True)
            with storage.atomic(self.folder / key, durable=False) as partial:
                partial.write_bytes(content)

    def _reserve(self) -> bool:
        with self._lock:
            if self._room is None:
                shelves = usage()
                free = shutil.disk_usage(root()).free - _SPARE_DISK
                self._room = min(budget() - sum(shelf.size for shelf in shelves), free)
                self._evictable = [shelf for shelf in shelves if shelf.folder not in _in_use]
            while self._room < self.entry_size and self._evictable:
                oldest = self._evictable.pop(0)
                shutil.rmtree(oldest.folder, ignore_errors=True)
                self._room += oldest.size
            if self._room < self.entry_size:
                return False
            self._room -= self.entry_size
            return True
