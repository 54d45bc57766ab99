"""From a file to sheets of text cells, within stated limits."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tcm_lib.core.errors import InputError
from tcm_lib.data.writing import unescaped

MAX_BYTES = 500 * 2**20
MAX_ROWS = 2_000_000
MAX_CELLS = 100_000_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs")
SEPARATORS = ",\t;|，"
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1f\x7f\u200b\u2060\ufeff\ud800-\udfff]")


class Sheet(NamedTuple):
    """Rows as the user sees them: rows[0] is row `first` of the file. Rows may differ in length."""

    name: str
    rows: list[list[str]]
    first: int = 1


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file '{path}'.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"'{path.name}' is over the limit of {MAX_BYTES >> 20} MB. Split it up.")


def check_shape(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(
            f"'{name}' is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. "
            "Split it up, or delete stray cells far from the table."
        )


def read_text(path: Path) -> str:
    import chardet

    data = path.read_bytes()
    encoding = chardet.detect(
        data, include_encodings=ENCODINGS, max_bytes=len(data) + 1, no_match_encoding="utf-8"
    )["encoding"]
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeError:
        encoding = None
    if encoding is None:
        raise InputError(f"'{path.name}' is not readable text. Save it as xlsx or UTF-8 CSV.")
    text = _INVISIBLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise InputError(f"'{path.name}' is empty.")
    if re.match(r"\s*<(?:!doctype|html|\?xml|table|meta)", text, re.IGNORECASE):
        raise InputError(f"'{path.name}' is a web page or XML. Open it in Excel and save as xlsx.")
    check_shape(path.name, text.count("\n"), 1)
    return text


def separator_of(text: str, headings: Callable[[list[str]], int]) -> str:
    """The separator that reveals the most known headings, or else the most regular table.

    Counting separators would not do: herb lists are full of commas and semicolons.
    """
    start = text[:60_000]

    def merit(separator: str) -> tuple[int, int]:
        rows = list(islice(csv.reader(io.StringIO(start), delimiter=separator), 50))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(map(headings, rows)), max(widths.values(), default=0)

    return max(SEPARATORS, key=merit)


def delimited_sheet(name: str, text: str, separator: str) -> Sheet:
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    rows: list[list[str]] = []
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            rows.append([cell.strip() for cell in row])
    except csv.Error as error:
        # A space between a closing quote and the separator is harmless, but not to a strict reader.
        if (tight := re.sub(f'" +(?={re.escape(separator)}|\n|$)', '"', text)) != text:
            return delimited_sheet(name, tight, separator)
        raise InputError(
            f"Row {len(rows) + 1} of '{name}' has an unmatched quotation mark or an overlong cell "
            f"({error}). Correct it, or save the table as xlsx."
        ) from None
    check_shape(name, len(rows), max(map(len, rows)))
    return Sheet(name, [list(map(unescaped, row)) for row in rows] if "'" in text else rows)


def json_sheet(name: str, text: str) -> Sheet:
    """JSON Lines, or one JSON list of objects. Nested objects give their own fields."""
    is_list = text.lstrip().startswith("[")
    records: list[dict[str, str]] = []
    try:
        lines = (json.loads(line.strip() or "{}") for line in text.split("\n"))
        for record in json.loads(text) if is_list else lines:
            records.append(dict(_fields(record)))
    except (ValueError, AttributeError, RecursionError) as error:
        number = getattr(error, "lineno", 0) if is_list else 0
        raise InputError(
            f"'{name}' must hold JSON objects, one a line or in one list, and "
            f"{'item' if is_list and not number else 'line'} {number or len(records) + 1} does not."
        ) from None
    header = list(dict.fromkeys(key for record in records for key in record))
    check_shape(name, len(records), len(header))
    return Sheet(name, [header, *([r.get(key, "") for key in header] for r in records)], first=0)


def cell_text(value: Any) -> str:
    """A workbook's or JSON's value, as it would stand in a CSV file."""
    if isinstance(value, str):
        return (value if value.isprintable() else _INVISIBLE.sub("", value)).strip()
    if isinstance(value, float):
        return f"{value:.15g}"  # all that Excel keeps, so a longer number shows as rounded
    if isinstance(value, list):
        return "；".join(map(cell_text, value))
    if isinstance(value, dict):  # an ingredient, such as {"name": ..., "dose": ..., "unit": ...}
        return "".join(map(cell_text, value.values()))
    return "" if value is None else str(value)


def _fields(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if not isinstance(value, dict):
            yield cell_text(key), cell_text(value)
        elif all(re.match(r"[\d.]", str(dose)) for dose in value.values()) and value:
            yield cell_text(key), cell_text([f"{herb} {dose}" for herb, dose in value.items()])
        else:
            yield from ((f"{key}.{inner}", text) for inner, text in _fields(value))
