"""The CSV files that hold answers. They are the user's too, so an answer changes only its row."""

import codecs
import csv
import io
from pathlib import Path

from keras_cbp import storage
from keras_cbp.data.reading import tables
from keras_cbp.data.reading.classes import name_key
from keras_cbp.errors import InputError

_EMPTY = "path,label\r\n"


def read(file: Path) -> dict[str, dict[str, str]]:
    """Each row's cells by column, under its path as it is written."""
    if not file.exists():
        return {}
    (_, header), *body = _rows(file)
    rows = (dict(zip(header, cells, strict=False)) for _, cells in body)
    return {row["path"]: row for row in rows if name_key(row.get("path", "")) not in ("", "path")}


def write(file: Path, path: str, **cells: str) -> None:
    """Set cells in an image's row. The row and the columns are added if they are missing."""
    _Text(file).edit(path, cells, keep_bare=True)


def remove_label(file: Path, path: str) -> None:
    """A row that then holds nothing but its path goes, and so does a file without rows."""
    _Text(file).edit(path, {"label": ""}, keep_bare=False)
    if file.read_bytes() == _EMPTY.encode():
        file.unlink()


def _rows(file: Path) -> list[tables.Row]:
    rows = tables.read_rows(file, lambda cells: {"path", "label"} <= set(map(name_key, cells)))
    if not rows:
        raise InputError(f"{file} needs a column headed 'path' and one headed 'label'.")
    return [(rows[0][0], [name_key(cell).replace(" ", "_") for cell in rows[0][1]]), *rows[1:]]


class _Text:
    """A table as its lines, with the separator, line ending and byte order mark that it has."""

    def __init__(self, file: Path) -> None:
        self._file, exists = file, file.exists()
        (self._top, self._header), *self._body = _rows(file) if exists else [(1, ["path", "label"])]
        content = file.read_bytes() if exists else _EMPTY.encode()
        self._encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
        self._lines = io.StringIO(content.decode(self._encoding), newline="").readlines()
        self._ending = "\r\n" if b"\r\n" in content else "\n"
        if not self._lines[-1].endswith(("\r", "\n")):
            self._lines[-1] += self._ending
        self._separator = max(",;\t|", key=lambda each: len(self._record(self._top, each)[0]))

    def edit(self, path: str, cells: dict[str, str], keep_bare: bool) -> None:
        added = [name for name, cell in cells.items() if cell and name not in self._header]
        header, column = self._header + added, self._header.index("path")
        changes = {header.index(name): cell for name, cell in cells.items() if name in header}
        found = [line for line, row in self._body if row[column : column + 1] == [path]]
        if not found:
            self._lines.append(self._ending)
            found, changes = [len(self._lines)], changes | {column: path}
        # From the bottom up, so that the numbers of the lines above still hold.
        for line in reversed(found):
            self._replace(line, changes, keep_bare)
        if added:
            self._replace(self._top, {header.index(name): name for name in added})
        with storage.atomic(self._file) as partial:
            partial.write_bytes("".join(self._lines).encode(self._encoding))

    def _replace(self, line: int, changes: dict[int, str], keep_bare: bool = True) -> None:
        cells, height = self._record(line, self._separator)
        cells += [""] * (max(changes) + 1 - len(cells))
        row = [tables.protect(changes[at]) if at in changes else c for at, c in enumerate(cells)]
        text = io.StringIO()
        if keep_bare or sum(map(bool, row)) > 1:
            csv.writer(text, delimiter=self._separator, lineterminator=self._ending).writerow(row)
        self._lines[line - 1 : line - 1 + height] = [text.getvalue()]

    def _record(self, line: int, separator: str) -> tuple[list[str], int]:
        """The cells that begin on a line, and how many lines they take."""
        reader = csv.reader(self._lines[line - 1 :], delimiter=separator, skipinitialspace=True)
        return next(reader), reader.line_num
