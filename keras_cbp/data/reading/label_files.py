"""Labels from `path label` lists, and from CSV files with a label column or one-hot columns."""

import re
from itertools import takewhile
from pathlib import Path, PurePosixPath

from keras_cbp import storage
from keras_cbp.data.reading import tables, vocabulary
from keras_cbp.data.reading.classes import name_key
from keras_cbp.data.reading.folders import SUFFIXES, Labelled, is_image_name
from keras_cbp.data.reading.locating import locate
from keras_cbp.errors import InputError

# Both are in order of preference.
_PATH_COLUMNS = (
    "path", "image path", "file path", "filepath", "filename", "file name", "file", "image",
    "image name", "image id", "img", "photo", "id",
)  # fmt: skip
_LABEL_COLUMNS = (
    "label", "labels", "class", "class name", "classname", "category", "class id", "classid",
    "target", "choice",
)  # fmt: skip
_NOTE_COLUMNS = (
    "note", "notes", "remark", "remarks", "comment", "comments", "description", "split", "date",
    "width", "height",
)  # fmt: skip
_YES = re.compile(r"1([.,]0*)?(e[-+]?0+)?|true|yes|x")
_NO = re.compile(r"0([.,]0*)?(e[-+]?0+)?|false|no|")
_LIST_LINE = re.compile(
    rf"(.*(?:{'|'.join(map(re.escape, SUFFIXES))}))\"?(?:([\s,;|]+)(.*))?", re.IGNORECASE
)
_NUMBERS = re.compile(r"[-+]?[0-9][0-9.,]*")
_FENCE = "```"  # Left over where a table was copied from Markdown.
_BOX = 4  # numbers

Entry = tuple[int, str, str | None]


def read_labels(file: Path) -> Labelled:
    """Each image's absolute path and its class name, which is None where left empty."""
    entries = _table(file) if file.suffix.lower() in (".csv", ".tsv") else _list(file)
    if not entries:
        raise InputError(f"{file} lists no images.")
    paths = locate([written for _, written, _ in entries], file)
    labelled: Labelled = {}
    for (line, written, label), path in zip(entries, paths, strict=True):
        earlier = labelled.get(path)
        if earlier and label and name_key(earlier) != name_key(label):
            raise InputError(
                f"{file}, line {line}: {written} is labelled both '{earlier}' and '{label}'."
            )
        labelled[path] = earlier or label
    return labelled


def names_from_paths(labelled: Labelled) -> Labelled:
    """Replace label numbers by folder names, when each number has a folder of its own.

    Lists of one data set may number its classes differently.
    """
    folders = {path: PurePosixPath(path.replace("\\", "/")).parent.name for path in labelled}
    pairs = {
        (name_key(label), name_key(folders[path])) for path, label in labelled.items() if label
    }
    numbers, names = {number for number, _ in pairs}, {name for _, name in pairs}
    if all(number.isdecimal() for number in numbers) and 1 < len(pairs) == len(numbers) == len(
        names
    ):
        if vocabulary.splits_among(names):
            return labelled
        return {path: label and folders[path] for path, label in labelled.items()}
    return labelled


def _list(file: Path) -> list[Entry]:
    entries: list[Entry] = []
    for number, raw in enumerate(storage.read_text(file).split("\n"), 1):
        line = raw.strip()
        if match := _LIST_LINE.fullmatch(line):
            if not line.startswith("# "):
                label = _list_label(match[2] or "", match[3] or "", f"{file}, line {number}")
                entries.append((number, match[1].lstrip('"'), label))
        elif entries and line and not line.startswith("#"):
            raise InputError(f"{file}, line {number}: expected 'path label', found '{line[:80]}'.")
    return entries


def _list_label(separator: str, rest: str, where: str) -> str | None:
    """What follows the path. Numbers after a name, such as a box, are no part of it."""
    if rest[:1] == '"' and rest.count('"') == 2 and rest.rstrip(",;|")[-1] == '"':
        return rest.rstrip(",;|").strip('"') or None
    marks = "\t" + "".join(separator.split())
    cells = [cell.strip(' "') for cell in re.split(f"[{marks}]", rest) if cell.strip(' "')]
    if len(cells) == 1 and separator.strip(" ") == "":
        words = cells[0].split()
        count = len(list(takewhile(_NUMBERS.fullmatch, reversed(words))))
        if count == len(words):
            cells = words
        elif count >= _BOX:
            cells = [" ".join(words[:-count])]
    are_numbers = [bool(_NUMBERS.fullmatch(cell)) for cell in cells]
    if len(cells) > 1 and (are_numbers[0] or not all(are_numbers[1:])):
        raise InputError(
            f"{where}: several columns follow the path ({', '.join(cells)[:80]}). Keep the class "
            "alone, or save the list as a CSV file with the headings 'path' and 'label'."
        )
    return cells[0] if cells else None


def _table(file: Path) -> list[Entry]:
    rows = tables.read_rows(
        file, lambda cells: _column(cells, _PATH_COLUMNS) is not None or is_image_name(cells[0])
    )
    if not rows:
        raise InputError(f"{file} has no column of images. Head that column 'path'.")
    header = rows[0][1]
    if is_image_name(header[0]) and _column(header, _PATH_COLUMNS) is None:
        if any(any(cells[2:]) for _, cells in rows):
            raise InputError(f"{file} has several columns and no header. Add 'path,label'.")
        header = ["path", "label"]
    body = [(line, cells) for line, cells in rows if cells != header and cells[0] != _FENCE]
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(f"{file}, line {line}: more cells than the header has columns.")
        cells.extend([""] * (len(header) - len(cells)))
    path_column, label_column = _column(header, _PATH_COLUMNS), _column(header, _LABEL_COLUMNS)
    assert path_column is not None
    for line, cells in body:
        if not cells[path_column]:
            raise InputError(f"{file}, line {line}: the '{header[path_column]}' cell is empty.")
    if label_column is None:
        labels = _one_hot(file, header, body, path_column)
    elif [name_key(name) for name in header].count(name_key(header[label_column])) > 1:
        raise InputError(f"{file} has two columns headed '{header[label_column]}'. Keep one.")
    else:
        labels = [cells[label_column] or None for _, cells in body]
    return [
        (line, cells[path_column], label) for (line, cells), label in zip(body, labels, strict=True)
    ]


def _column(header: list[str], names: tuple[str, ...]) -> int | None:
    keys = [name_key(cell) for cell in header]
    return next((keys.index(name) for name in names if name in keys), None)


def _one_hot(
    file: Path, header: list[str], body: list[tables.Row], path_column: int
) -> list[str | None]:
    columns = [
        index
        for index, name in enumerate(header)
        if name and index != path_column and name_key(name) not in _PATH_COLUMNS
    ]
    for index in [each for each in columns if name_key(header[each]) in _NOTE_COLUMNS]:
        # A class may be called `note` or `date`, and then has marks.
        if not any(_YES.fullmatch(name_key(cells[index])) for _, cells in body):
            columns.remove(index)
    labels: list[str | None] = []
    for line, cells in body:
        marks = {header[index]: name_key(cells[index]) for index in columns}
        for name, mark in marks.items():
            if not (_YES.fullmatch(mark) or _NO.fullmatch(mark)):
                raise InputError(
                    f"{file}, line {line}: '{mark}' under '{name}' is neither 0 nor 1. Head the "
                    "column of classes 'label', or give each class a column of 0 and 1."
                )
        marked = [name for name, mark in marks.items() if _YES.fullmatch(mark)]
        if len(marked) > 1:
            raise InputError(
                f"{file}, line {line}: {' and '.join(marked)} are both marked. "
                "An image has one class."
            )
        labels.append(marked[0] if marked else None)
    return labels
