"""Finding images in folders, and reading the folders' names as labels."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from keras_cbp.data.reading.classes import Classes, name_key

READABLE = (
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".webp",
    ".bmp",
    ".tif",
    ".tiff",
    ".ppm",
    ".pgm",
    ".gif",
)
# These are found only to be reported: passing over a phone's photos in silence would mislead.
SUFFIXES = (*READABLE, ".heic", ".heif", ".avif", ".dng", ".cr2", ".cr3", ".nef", ".arw")
_CLUTTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_SPLITS = {"train", "training", "val", "valid", "validation", "test", "testing"}

Labelled = dict[str, str | None]


def is_image_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def find_images(folder: Path) -> Iterator[str]:
    """Every image below `folder`, in a fixed order, without holding the whole list."""
    visited = set()
    for parent, children, files in os.walk(folder, followlinks=True, onerror=_refuse):
        if (real := os.path.realpath(parent)) in visited:
            children.clear()
            continue
        visited.add(real)
        children[:] = sorted(name for name in children if name[0] != "." and name not in _CLUTTER)
        for name in sorted(files):
            if name[0] != "." and is_image_name(name):
                yield os.path.join(parent, name)


def _refuse(error: OSError) -> None:
    raise error


def label_by_folder(folder: Path, known: Classes | None) -> Labelled:
    """Label each image with the folder that names a known class, or else with its top folder.

    Levels that only wrap the classes, such as `images/` or `train/` and `test/`, do not count.
    """
    parents = {path: os.path.dirname(path) for path in find_images(folder)}
    routes = {parent: Path(parent).relative_to(folder).parts for parent in set(parents.values())}
    depth = _wrapping_depth([route for route in routes.values() if route])

    @cache
    def label(parent: str) -> str | None:
        route = routes[parent]
        if known is not None:
            for name in (*route[depth:], *route[:depth]):
                if known.index(name) >= 0:
                    return name
        return route[depth] if len(route) > depth else None

    return {path: label(parent) for path, parent in parents.items()}


def _wrapping_depth(routes: list[tuple[str, ...]]) -> int:
    depth = 0
    while deeper := [route for route in routes if len(route) > depth + 1]:
        names = {name_key(route[depth]) for route in routes}
        if len(names) > 1 and not (names <= _SPLITS):
            break
        routes, depth = deeper, depth + 1
    return depth
