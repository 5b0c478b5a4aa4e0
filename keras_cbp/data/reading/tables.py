"""CSV files, as spreadsheets save them and as spreadsheets may safely open them."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from keras_cbp import storage
from keras_cbp.errors import InputError

Row = tuple[int, list[str]]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_rows(path: Path, begins_table: Callable[[list[str]], bool]) -> list[Row]:
    """The numbered, non-empty rows from the first that `begins_table` accepts.

    The separator is the one that splits that row into the most cells.
    """
    text = storage.read_text(path)
    readings = [_read(path, text, separator, begins_table) for separator in ",;\t|"]
    tables = [rows for rows in readings if rows]
    return min(tables, key=lambda rows: (-len(rows[0][1]), rows[0][0]), default=[])


def _read(
    path: Path, text: str, separator: str, begins_table: Callable[[list[str]], bool]
) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    try:
        for raw in reader:
            cells = [_unprotect(cell.strip()) for cell in raw]
            if any(cells) and (rows or begins_table(cells)):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    return rows


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Stream rows to a file. Text that a spreadsheet would run gets a leading apostrophe."""
    with (
        storage.atomic(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_protect, header))
        writer.writerows(map(_protect, row) for row in rows)


def _protect(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip("' ").startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def _unprotect(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell.lstrip("' ").startswith(_FORMULA_STARTS) else cell
