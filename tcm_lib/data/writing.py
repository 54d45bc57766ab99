"""Tables written so that Excel shows them correctly and never runs a cell as a formula."""

import csv
import io
import math
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from tcm_lib.core.errors import InputError
from tcm_lib.core.files import check_writable, explaining_denial, replacing

LIST_SEPARATOR = "、"
EXCEL_ROWS, EXCEL_CELL_LENGTH = 1_048_576, 32_767
# What Excel would evaluate. A plain negative number is harmless.
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-(?![\d.]+$))")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """As a workbook or as CSV, by the path's suffix."""
    if path.suffix.lower() == ".xlsx":
        write_workbook({"table": table}, path)
    else:
        write_csv(table, path)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """UTF-8 with the mark that Excel needs. The index is not written."""
    with _saving(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        print_csv(table, file)


def print_csv(table: pd.DataFrame, file: TextIO) -> None:
    """An apostrophe goes before text that looks like a formula; our readers take it off again."""
    csv.writer(file, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in _rows(table)
    )


def utf8_stdout() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would not be UTF-8
        sys.stdout.reconfigure(encoding="utf-8")
    return sys.stdout


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """One sheet per table, with a frozen header. Indexes are not written."""
    from xlsxwriter import Workbook

    for name, table in sheets.items():
        if len(table) >= EXCEL_ROWS:
            raise InputError(f"'{name}' has more rows than an Excel sheet holds. Write a .csv.")
    with (
        _saving(path) as draft,
        draft.open("wb") as file,
        Workbook(file, {"constant_memory": True}) as book,
    ):
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, bold)
            for column, cells in enumerate(zip(*_rows(table.head(50)), strict=True)):
                width = max(len(str(cell).encode("gb18030", "replace")) for cell in cells)
                sheet.set_column(column, column, min(width + 2, 50))
            for number, row in enumerate(_rows(table)):
                for column, cell in enumerate(row):
                    _write_cell(sheet, number, column, cell)


def check_destination(path: Path, *inputs: Path | None) -> None:
    """Refuse, before any work is done, a path that we cannot or must not write."""
    if path.suffix.lower() not in (".csv", ".xlsx") or path.is_dir():
        raise InputError(f"Cannot write '{path}': name a file that ends in .csv or .xlsx.")
    check_output(path, *inputs)


def check_output(path: Path, *inputs: Path | None) -> None:
    if path.exists() and any(read and read.exists() and path.samefile(read) for read in inputs):
        raise InputError(f"'{path}' is being read, and is never overwritten. Choose another name.")
    check_writable(path)


@contextmanager
def _saving(path: Path) -> Iterator[Path]:
    with explaining_denial(path), replacing(path) as draft:
        yield draft


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    yield [str(name) for name in table.columns]
    for row in zip(*(column.tolist() for _, column in table.items()), strict=True):
        yield [cell if type(cell) is str else _plain(cell) for cell in row]


def _plain(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        return LIST_SEPARATOR.join(map(_item, cell))
    return "" if pd.isna(cell) is True else cell


def _item(item: Any) -> str:
    return "" if item is None else f"{item:.15g}" if isinstance(item, float) else str(item)


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    if isinstance(cell, int | float) and not isinstance(cell, bool) and math.isfinite(cell):
        sheet.write_number(row, column, cell)
    elif len(text := str(cell)) > EXCEL_CELL_LENGTH:
        raise InputError(f"Row {row + 1} holds more text than an Excel cell can. Write a .csv.")
    elif text:
        # XlsxWriter copies "<r>...</r>" into the file as markup, unless something follows it.
        sheet.write_string(row, column, f"{text} " if text.endswith("</r>") else text)
