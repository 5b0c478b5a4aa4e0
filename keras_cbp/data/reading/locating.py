"""Finding the images that a label file names.

A relative path is never shortened, and all of a file's paths start at one folder. So a missing
image does not borrow its namesake from another domain.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from keras_cbp import progress
from keras_cbp.data.reading import vocabulary
from keras_cbp.data.reading.classes import name_key
from keras_cbp.data.reading.folders import is_image_name
from keras_cbp.errors import InputError

Route = list[str]
Start = tuple[Path, int]  # A folder, and how many leading parts of each path it stands for.

_SAMPLE = 50
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]|[a-z0-9]+://")


def locate(written: list[str], file: Path) -> list[str]:
    """Absolute paths. Those of missing images come too, to be reported when they are read."""
    file = Path(os.path.abspath(file))
    absolute = [path for path in written if _ABSOLUTE.match(path)]
    relative = [path for path in written if not _ABSOLUTE.match(path)]
    found = _found(relative, file, are_absolute=False)
    if any(map(os.path.isfile, absolute)):
        found |= {path: path for path in absolute}
    else:
        found |= _found(absolute, file, are_absolute=True)
    if not found:
        raise InputError(
            f"The images that {file} names were not found, for example '{written[0]}'. Its paths "
            "must start at its own folder, at images/ beside it, or up to two folders above."
        )
    return [found.get(path) or str(file.parent / path) for path in written]


def _found(paths: list[str], file: Path, are_absolute: bool) -> dict[str, str]:
    if not paths:
        return {}
    routes = [[part for part in re.split(r"[/\\]", path) if part] for path in paths]
    sample = routes[:: max(len(routes) // _SAMPLE, 1)]
    find = _finder()

    def hits(start: Start) -> int:
        return sum(find(start[0], route[start[1] :]) is not None for route in sample)

    beside = [file.parent, file.with_suffix(""), file.parent / "images"]
    if are_absolute:
        others = list(_moved(routes, file, beside))
    else:
        others = [(folder, 0) for folder in file.parents[1:3]]
    start = max(((folder, 0) for folder in beside), key=hits)
    if not hits(start):
        # Further away, a few files of the same names are no evidence.
        for start in others:
            if 2 * hits(start) > len(sample):
                break
        else:
            return {}
        progress.say(f"The images that {file.name} names are taken from {start[0]}.")
    located = (find(start[0], route[start[1] :]) for route in routes)
    return {path: real for path, real in zip(paths, located, strict=True) if real}


def _moved(routes: list[Route], file: Path, beside: list[Path]) -> Iterator[Start]:
    """Where absolute paths may lead now: into a folder near the file that has the same name."""
    shared = os.path.commonprefix([route[:-1] for route in routes])
    named = [depth for depth, name in enumerate(shared) if not vocabulary.is_structure(name)]
    own = named[-1] if named else -1
    for dropped in range(own + 1):
        yield from ((folder, dropped) for folder in (*beside, *file.parents[1:4]))
    # Another machine may have called the file's own folder anything.
    if not (own > 1 and os.path.isdir(Path(file.anchor, *shared[:2]))):
        for dropped in range(own + 1, len(shared) + 1):
            yield from ((folder, dropped) for folder in beside)


def _finder() -> Callable[[Path, Route], str | None]:
    """Follows a route whose names may be spelt otherwise, or lack the suffix."""

    @cache
    def entries(folder: str) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in os.listdir(folder) if os.access(folder, os.R_OK) else ():
            index.setdefault(name_key(name), []).append(name)
            if is_image_name(name):
                index.setdefault(name_key(os.path.splitext(name)[0]), []).append(name)
        return index

    def find(start: Path, route: Route) -> str | None:
        path = str(start)
        for part in route:
            if not os.path.exists(os.path.join(path, part)):
                matches = entries(path).get(name_key(part), []) if os.path.isdir(path) else []
                if len(matches) != 1:
                    return None
                part = matches[0]
            path = os.path.join(path, part)
        return os.path.normpath(path) if os.path.isfile(path) else None

    return find
