"""Writing files so that a crash or a full disk never leaves half of one, or costs another."""

import itertools
import json
import os
import re
import shutil
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from keras_cbp.errors import InputError

FORMAT_VERSION = 2
PARTIAL = ".partial-"


@contextmanager
def atomic(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has succeeded."""
    require_ordinary(path)
    partial = partial_path(path)
    try:
        yield partial
        if durable and partial.is_file():
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        remove(partial)


def partial_path(path: Path) -> Path:
    # The name keeps its suffix, from which Keras and matplotlib choose a format.
    return path.with_name(f"{PARTIAL}{os.getpid()}-{threading.get_ident()}-{path.name}")


def remove_partials(folder: Path) -> None:
    """What killed processes left in a folder that no other process is writing to."""
    for path in folder.glob(f"{PARTIAL}*"):
        if re.match(r"\d+-\d+-", path.name.removeprefix(PARTIAL)):
            remove(path)


def require_ordinary(path: Path) -> None:
    # Each is false for a file that another process has just removed.
    if path.is_char_device() or path.is_block_device() or path.is_fifo() or path.is_socket():
        raise InputError(f"{path} is a device or a pipe. Give the name of an ordinary file.")


def set_aside(path: Path) -> Path:
    """Move a file to the first free name of the form `name.1.csv`."""
    names = (path.with_suffix(f".{number}{path.suffix}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it again as UTF-8 (in Excel: 'CSV UTF-8')."
        ) from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def read_versioned(path: Path) -> dict[str, Any]:
    content = read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("format_version"), int):
        raise InputError(f"{path} was not written by keras-cbp.")
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} comes from a newer keras-cbp. Upgrade to open it.")
    return content


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    write_json(path, content | {"format_version": FORMAT_VERSION})


def archive_stamp(path: str | Path) -> str:
    """From the checksums that a `.keras` file lists."""
    try:
        with zipfile.ZipFile(path) as archive:
            sums = [archive.getinfo(part).CRC for part in ("config.json", "model.weights.h5")]
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be loaded: {error}") from error
    return "{:08x}{:08x}".format(*sums)
