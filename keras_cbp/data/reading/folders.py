"""Finding the images in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

READABLE = (
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".ppm", ".pgm",
    ".gif", ".heic", ".heif", ".hif", ".avif",
)  # fmt: skip
# These are found only to be reported: passing over a camera's photos in silence would mislead.
SUFFIXES = (*READABLE, ".dng", ".cr2", ".cr3", ".nef", ".arw", ".jxl")
_CLUTTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}

Labelled = dict[str, str | None]


def is_image_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def find_images(folder: Path) -> Iterator[str]:
    """Every image below `folder`, in sorted order, without holding the whole list.

    A link is followed only to a folder that is not reached anyway, so it never renames one.
    """
    trees = {folder.resolve()}  # The folder, and where the links followed so far lead.

    def is_new(child: Path) -> bool:
        real = child.resolve()
        if real in trees:
            return False
        if child.is_symlink():
            leads_up = any(each.resolve().is_relative_to(real) for each in (folder, child.parent))
            if leads_up or any(
                tree in trees and all(map(_is_shown, real.relative_to(tree).parts))
                for tree in real.parents
            ):
                return False
            trees.add(real)
        return True

    for parent, children, files in os.walk(folder, followlinks=True, onerror=_refuse):
        children[:] = [n for n in sorted(children) if _is_shown(n) and is_new(Path(parent, n))]
        for name in sorted(files):
            if name[0] != "." and is_image_name(name):
                yield os.path.join(parent, name)


def _is_shown(name: str) -> bool:
    return name[0] != "." and name not in _CLUTTER


def _refuse(error: OSError) -> None:
    raise error
