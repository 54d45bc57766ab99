"""Excel workbooks as sheets of text, refused before they are opened if they would be too large."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from tcm_lib.core.errors import InputError, unknown
from tcm_lib.data.user_files.sheets import Sheet, cell_text, check_shape

MAX_EXPANDED_BYTES = 2**30
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL_PAST_Z = re.compile(rb'c r="([A-Z]{2,3})\d+"[^>/]*>')
_FILLED_ROW = re.compile(rb'row r="(\d{1,9})"[^>/]*>')


def is_workbook(path: Path) -> bool:
    """By content, since hospital systems export text under the name .xls."""
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def workbook_sheets(path: Path, wanted: str | None) -> list[Sheet]:
    """The wanted sheet, or else every visible one."""
    try:
        if zipfile.is_zipfile(path):
            _check_expansion(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if wanted is not None and wanted not in book.sheet_names:
                raise unknown("sheet", wanted, book.sheet_names)
            visible = [
                s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible
            ]
            return [
                _as_text(book.get_sheet_by_name(name, load_merged_cells=True))
                for name in (visible if wanted is None else [wanted])
            ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(
            f"'{path.name}' is damaged, has a password, or is not an Excel workbook. "
            "Save a table as xlsx or CSV, and a document as .txt."
        ) from None


def _check_expansion(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_EXPANDED_BYTES:
            raise InputError(
                f"'{path.name}' expands past the limit of {MAX_EXPANDED_BYTES >> 20:,} MB. "
                "Save it as CSV, or split it up."
            )
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                with archive.open(name) as part:
                    check_shape(path.name, *_extent(part))


def _extent(xml: IO[bytes]) -> tuple[int, int]:
    """Rows and columns spanned. One stray far cell makes the library allocate the whole span."""
    rows, letters, tail = 0, {b"Z"}, b""
    while block := xml.read(2**22):
        block = tail + block
        rows = max([rows, *map(int, _FILLED_ROW.findall(block))])
        letters.update(_FILLED_CELL_PAST_Z.findall(block))
        tail = block[-500:]
    last = max(letters, key=lambda column: (len(column), column))
    return rows, sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))


def _as_text(sheet: CalamineSheet) -> Sheet:
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged downwards speaks for each of its rows. One merged sideways stands once.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return Sheet(sheet.name, rows)
