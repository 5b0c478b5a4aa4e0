"""Finding the images that a label file names, wherever its paths were written."""

import os
from functools import cache
from pathlib import Path

from keras_cbp.data.reading.classes import name_key
from keras_cbp.data.reading.folders import is_image_name
from keras_cbp.errors import InputError

_SAMPLE = 50


def locate(written: list[str], file: Path) -> list[str]:
    """Absolute paths, under the one reading of the file's paths that finds the most.

    A reading is a base folder and a number of leading folders to drop. It is chosen once for the
    file, so that a missing image never borrows its namesake from another domain.
    """
    here = file.absolute().parent
    bases = [
        here,
        here / "images",
        here / file.stem,
        here.parent,
        here.parent.parent,
        Path.cwd(),
        Path(here.anchor),
    ]
    routes = [[part for part in path.replace("\\", "/").split("/") if part] for path in written]
    sample = range(0, len(written), max(len(written) // _SAMPLE, 1))

    @cache
    def entries(folder: str) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            index.setdefault(name_key(name), []).append(name)
            if is_image_name(name):
                index.setdefault(name_key(os.path.splitext(name)[0]), []).append(name)
        return index

    def find(row: int, base: Path, dropped: int) -> str | None:
        if os.path.isabs(written[row]) and os.path.isfile(written[row]):
            return written[row]
        path = str(base)
        for part in routes[row][dropped:]:
            if not os.path.exists(os.path.join(path, part)):
                matches = entries(path).get(name_key(part), [])
                if len(matches) != 1:
                    return None
                part = matches[0]
            path = os.path.join(path, part)
        return os.path.normpath(path) if os.path.isfile(path) else None

    most, best = 0, None
    for dropped in range(max(len(routes[row]) for row in sample)):
        for base in bases:
            found = sum(find(row, base, dropped) is not None for row in sample)
            if found > most:
                most, best = found, (base, dropped)
        # A shorter path is weaker evidence, so it is tried only when the longer mostly fails.
        if 2 * most > len(sample):
            break
    if best is None:
        raise InputError(
            f"The images that {file} names were not found, for example '{written[0]}'. "
            "Put the file in the folder that its paths start from."
        )
    return [find(row, *best) or str(here / path) for row, path in enumerate(written)]
