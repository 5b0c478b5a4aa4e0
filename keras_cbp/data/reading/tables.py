"""CSV files, as spreadsheets save them and as spreadsheets may safely open them."""

import csv
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from keras_cbp import storage
from keras_cbp.data.reading.folders import is_image_name
from keras_cbp.errors import InputError

Row = tuple[int, list[str]]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_rows(path: Path, begins_table: Callable[[list[str]], bool]) -> list[Row]:
    """The numbered, non-empty rows from the first that `begins_table` accepts.

    The separator is the one that splits that row into the most cells.
    """
    text = storage.read_text(path)
    readings = [_read(text, separator, begins_table) for separator in ",;\t|"]
    tables = [each for each in readings if each[0]] or readings[:1]
    rows, open_quote = min(
        tables, key=lambda each: [(-len(cells), line) for line, cells in each[0][:1]]
    )
    if open_quote:
        raise InputError(
            f'{path}, line {open_quote}: a quotation mark (") is not closed in its row, and would '
            "swallow the rows after it. Remove it."
        )
    return rows


def _read(
    text: str, separator: str, begins_table: Callable[[list[str]], bool]
) -> tuple[list[Row], int | None]:
    """The rows, up to the line of a stray quotation mark if there is one."""
    # Only an open quotation reaches the empty line at the end.
    lines = [*text.split("\n"), ""]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    line = 1
    try:
        for raw in reader:
            cells = [_unprotect(cell.strip()) for cell in raw]
            if any(cells) and (rows or begins_table(cells)):
                rows.append((line, cells))
            within = [each.split(separator) for each in lines[line : reader.line_num] if each]
            is_open = line < reader.line_num == len(lines)
            if is_open or (within and len(rows) > 1 and _are_rows(within, len(rows[0][1]))):
                return rows, line
            line = reader.line_num + 1
    except csv.Error:  # A cell of absurd length.
        return rows, line
    return rows, None


def _are_rows(lines: list[list[str]], columns: int) -> bool:
    """Whether the further lines of a quoted cell look like rows, rather than like a note."""
    names_images = any(len(cells) > 1 and is_image_name(cells[0]) for cells in lines)
    return names_images or all(len(cells) >= columns for cells in lines)


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Stream rows to a file. Text that a spreadsheet would run gets a leading apostrophe."""
    with (
        storage.atomic(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(protect, header))
        writer.writerows(map(protect, row) for row in rows)


def protect(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip("' ").startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def _unprotect(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell.lstrip("' ").startswith(_FORMULA_STARTS) else cell
