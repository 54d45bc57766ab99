"""From a file of any kind to a table, or to the text of a book."""

import csv
from pathlib import Path

from tcm_lib.data.user_files import sheets
from tcm_lib.data.user_files.choosing import Chooser
from tcm_lib.data.user_files.headed_table import Table
from tcm_lib.data.user_files.headings import role_of
from tcm_lib.data.user_files.workbooks import is_workbook, workbook_sheets
from tcm_lib.text.names import normalise
from tcm_lib.text.openings import opening_at
from tcm_lib.text.sections import Role, label_at

SCANS = (".pdf", ".png", ".jpg", ".jpeg")
PROSE = (".txt", ".md")


def load(path: Path, sheet: str | None, chooser: Chooser) -> Table | str:
    sheets.check_file(path)
    if path.suffix.lower() in SCANS:
        from tcm_lib.data.user_files.scans import scanned_text

        return scanned_text(path)
    if is_workbook(path):
        return chooser.table(workbook_sheets(path, sheet), path.name)
    text = sheets.read_text(path)
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or text[:99].lstrip().startswith('{"'):
        return chooser.table([sheets.json_sheet(path.name, text)], path.name)
    separator = sheets.separator_of(text, chooser.count_headings)
    if path.suffix.lower() in PROSE and not _starts_a_table(text, separator, chooser):
        sample = [line for line in text[:5000].split("\n") if line.strip()]
        is_list = sum(map(chooser.is_bare_list, sample)) >= 0.8 * len(sample)
        if not (is_list or chooser.of_formulas or chooser.need == "symptoms"):
            return text
        lines = [[line.strip()] for line in text.split("\n")]
        return chooser.table([sheets.Sheet(path.name, [[chooser.need], *lines], 0)], path.name)
    return chooser.table([sheets.delimited_sheet(path.name, text, separator)], path.name)


def _starts_a_table(text: str, separator: str, chooser: Chooser) -> bool:
    lines = [line for line in text[:20_000].split("\n") if line.strip()]
    rows = list(csv.reader(lines[:6], delimiter=separator))
    if not rows:
        return False
    counts = [chooser.count_headings(row) for row in rows]
    is_grid = separator == "\t" and len(set(map(len, rows[-3:]))) == 1 and len(rows[-1]) > 2
    return max(counts) > 1 or is_grid or (counts[0] > 0 and not _opens_a_book(lines, chooser))


def _opens_a_book(lines: list[str], chooser: Chooser) -> bool:
    """A lone heading, such as 医案, heads a column only if each case stays on its own line."""
    first, *others = (normalise(line).strip() for line in lines)
    role = role_of(first)
    if first.endswith(":") or (role == "text" and opening_at(f"{first}\n", 0)):
        return True
    if role == "text" and chooser.need == "herbs" and any(map(chooser.is_bare_list, others)):
        return True
    return role != "herbs" and any(label_at(line) is Role.PRESCRIPTION for line in others)
