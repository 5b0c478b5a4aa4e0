"""Keeping two processes out of one folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from keras_cbp import storage
from keras_cbp.errors import InputError

_LOCK = ".lock"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a folder against other processes. The system frees the lock if this one dies."""
    is_new = not path.exists()
    lock = filelock.FileLock(path / _LOCK, timeout=0)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        storage.partial_path(path / "probe").touch()
    except filelock.Timeout:
        raise InputError(
            f"Another process, a fit or a labelling page, is using {path}. Let it finish first."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write to {path}: {error.strerror}. Choose another --out."
        ) from None
    try:
        storage.remove_partials(path)
        yield
    finally:
        unused = is_new and {entry.name for entry in path.iterdir()} <= {_LOCK}
        lock.release()
        if unused:
            with suppress(OSError):
                (path / _LOCK).unlink(missing_ok=True)
                path.rmdir()
