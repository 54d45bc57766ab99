"""A sheet as headed columns: the header row is found, and what is not data is set aside."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest

from tcm_lib.data.reading.headings import role_of
from tcm_lib.data.reading.sheets import Sheet

HEADER_DEPTH = 50
DITTO = frozenset(["同上", "〃", "ditto"])
_NOTHING = re.compile(
    r"[-—–_/\\.。?？*:]*|无|無|暂无|不详|未知|未记录|缺失?|[(（]?空白?[)）]?|n/?a|nan|null|none|\[\]|<na>"
    r"|#(?:n/a|[a-z]+[!?]|div/0!)",
    re.IGNORECASE,
)
_BRACKETED = re.compile("[(（][^'\"]*[)）]")
_TOTAL = re.compile(r"(?:合计|总计|小计|合計|總計|频次|频数|total|sum)[:：]?", re.IGNORECASE)


@dataclass
class Column:
    heading: str
    role: str
    cells: Sequence[str]

    def values(self) -> list[str]:
        """The cells, with placeholders such as "N/A" emptied and ditto marks filled in."""
        distinct = set(self.cells)
        nothing = {cell for cell in distinct if len(cell) < 9 and _NOTHING.fullmatch(cell)}
        values = ["" if cell in nothing else cell for cell in self.cells]
        if distinct & DITTO:
            for row in range(1, len(values)):
                if values[row] in DITTO:
                    values[row] = values[row - 1]
        return values

    def has_repeats(self) -> bool:
        filled = list(filter(None, self.values()))
        return len(set(filled)) < len(filled)

    def share(self, test: Callable[[str], object]) -> float:
        """How many of the first filled cells pass a test."""
        sample = list(islice((c for c in self.cells if not _NOTHING.fullmatch(c)), 200))
        return sum(bool(test(cell[:500])) for cell in sample) / max(len(sample), 1)


@dataclass
class Table:
    sheet: str
    columns: list[Column]
    rows: list[int]  # each data row's number in the file
    faults: dict[int, str] = field(default_factory=dict)  # why a row, by number, cannot be used

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def listing(self) -> str:
        headings = [" ".join(column.heading.split())[:20] for column in self.columns]
        return ", ".join(headings[:30]) + (", ..." if len(headings) > 30 else "")


def find_header(sheet: Sheet, score: Callable[[list[str], list[list[str]]], int]) -> int | None:
    """The index of the row that `score(row, rows below)` likes best, below any title."""
    scores: dict[tuple[str, ...], tuple[int, int]] = {}
    for index in islice((i for i, row in enumerate(sheet.rows) if any(row)), HEADER_DEPTH):
        below = sheet.rows[index + 1 : index + 21]
        if score(sheet.rows[index], below):
            headings = _headings(sheet, index)
            scores.setdefault(tuple(headings), (score(headings, below), index))
    return max(scores.values())[1] if scores else None


def headed(sheet: Sheet, header: int, is_herb_list: Callable[[str], object]) -> Table:
    headings = _headings(sheet, header)
    width, repeated = len(headings), sheet.rows[header]
    rows: list[list[str]] = []
    numbers, faults = [], {}
    for number, row in enumerate(sheet.rows[header + 1 :], start=sheet.first + header + 1):
        first = next(filter(None, row), "")
        if not first or row == repeated:
            continue
        if _TOTAL.fullmatch(first):
            faults[number] = "a row of totals"
        elif not rows and all(map(_BRACKETED.fullmatch, filter(None, row))):
            faults[number] = "notes on the headings"
        elif len(row) > width and any(row[width:]):
            # Unquoted commas do no harm where the herbs come last and start in their own column.
            if width == 1 or (role_of(headings[-1]) == "herbs" and is_herb_list(row[width - 1])):
                row = [*row[: width - 1], "，".join(row[width - 1 :])]
            else:
                faults[number] = "more cells than headings: put quotation marks around lists"
        numbers.append(number)
        rows.append(row[:width] if len(row) > width else row)
    columns = [
        Column(heading, role_of(heading), cells)
        for heading, *cells in zip_longest(headings, *rows, fillvalue="")
        if heading or any(cells)
    ]
    return Table(sheet.name, columns, numbers, faults)


def _headings(sheet: Sheet, index: int) -> list[str]:
    """In a header of two rows, an empty cell takes the heading above it."""
    above = sheet.rows[index - 1] if index else []
    if sum(map(bool, above)) < 2:
        return sheet.rows[index]
    pairs = zip_longest(sheet.rows[index], above, fillvalue="")
    return [own or (upper if role_of(upper) else "") for own, upper in pairs]
