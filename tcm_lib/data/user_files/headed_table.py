"""A sheet as headed columns: the header row is found, and what is not data is set aside."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest

from tcm_lib.data.user_files.headings import family, role_of, spelt_role
from tcm_lib.data.user_files.sheets import Sheet
from tcm_lib.text.names import normalise

HEADER_DEPTH = 50
DITTO = frozenset(["同上", "〃", "ditto"])
_NOTHING = re.compile(
    r"[-—–_/\\.。?？*:]*|无|無|暂无|不详|未知|未记录|缺失?|[(（]?空白?[)）]?|n/?a|nan|null|none|\[\]|<na>"
    r"|#(?:n/a|[a-z]+[!?]|div/0!)",
    re.IGNORECASE,
)
_BRACKETED = re.compile("[(（][^'\"]*[)）]")
_SCIENTIFIC = re.compile(r"(\d(?:\.\d+)?)[eE]\+?(\d\d?)")
_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_NUMBER = re.compile(r"([-−(]?) ?(\d{1,9}(?:\.\d+)?(?:[eE][+-]?\d\d?)?)([-)]?)")
_ZEROED = re.compile(r"\d{15}00+|\d{6,}0{6}")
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

    def rounded(self) -> set[str]:
        """The numbers whose last digits Excel has lost, which many rows may share by accident."""
        long = {cell for cell in set(self.cells) if len(cell) > 4 and cell[0].isdigit()}
        sixteen = {cell for cell in long if len(cell) == 16}
        zeroed = sixteen if all(cell.isdigit() and cell[-1] == "0" for cell in sixteen) else set()
        return zeroed | set(filter(_is_rounded, long))

    def share(self, test: Callable[[str], object]) -> float:
        """How many of the first filled cells pass a test."""
        filled = (cell for cell in filter(None, self.cells) if not _NOTHING.fullmatch(cell))
        sample = list(islice(filled, 200))
        return sum(bool(test(cell[:500])) for cell in sample) / max(len(sample), 1)


@dataclass
class Table:
    sheet: str
    columns: list[Column]
    rows: list[int]  # each data row's number in the file
    faults: dict[int, str] = field(default_factory=dict)  # why a row, by number, cannot be used
    remarks: list[str] = field(default_factory=list)  # on how the table as a whole was read
    is_prepared: bool = False  # written by `tcm prepare`, so its columns have been chosen already

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def joined(self, role: str, separator: str) -> list[str]:
        """Each row's cells in the columns of one role."""
        if not (columns := [column.values() for column in self.having(role)]):
            return [""] * len(self.rows)
        return [separator.join(filter(None, cells)) for cells in zip(*columns, strict=True)]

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
            scores.setdefault(tuple(map(family, headings)), (score(headings, below), index))
    return max(scores.values())[1] if scores else None


def headed(sheet: Sheet, header: int, is_herb_list: Callable[[str], object]) -> Table:
    headings = _headings(sheet, header)
    width, repeated = len(headings), sheet.rows[header]
    faults = {
        number: "a herb list above the headings"
        for number, row in enumerate(sheet.rows[:header], start=sheet.first)
        if sum(map(bool, row)) >= min(width, 2) and any(map(is_herb_list, filter(None, row)))
    }
    numbers = list(faults)
    rows: list[list[str]] = [[] for _ in faults]
    for number, row in enumerate(sheet.rows[header + 1 :], start=sheet.first + header + 1):
        first = next(filter(None, row), "")
        if not first or row == repeated:
            continue
        if width == 1 and first[-1].isdigit() and len(first) < 9 and _is_heading(first, repeated):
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


def carried_down(columns: list[list[str]]) -> list[tuple[str, ...]]:
    """Each row's cells. Empty ones repeat those above, until something in the row changes."""
    keys, last = [], ("",) * len(columns)
    for key in zip(*columns, strict=True):
        if key != last and any(c and c != above for c, above in zip(key, last, strict=True)):
            same_first = key[0] in ("", last[0])
            last = tuple(c or (a if same_first else "") for c, a in zip(key, last, strict=True))
        keys.append(last)
    return keys


def plain_number(cell: str) -> str:
    """A normalised cell, with -10 for each of (10), 10- and -1E+01, and 1200 for 1,200."""
    cell = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), normalise(cell))
    if not (number := _NUMBER.fullmatch(cell)):
        return cell
    opening, digits, closing = number.groups()
    return "-" * bool(opening or closing) + f"{float(digits):.12g}"


def _is_heading(cell: str, headings: list[str]) -> bool:
    """处方2 repeats the heading 处方1."""
    return spelt_role(cell) != "" and family(cell) == family(headings[0])


def _is_rounded(cell: str) -> bool:
    if number := _SCIENTIFIC.fullmatch(cell):
        return len(number[1].replace(".", "")) <= int(number[2])
    return bool(_ZEROED.fullmatch(cell))


def _headings(sheet: Sheet, index: int) -> list[str]:
    """In a header of two rows, an empty cell takes the heading above it."""
    above = sheet.rows[index - 1] if index else []
    if sum(map(bool, above)) < 2:
        return sheet.rows[index]
    pairs = zip_longest(sheet.rows[index], above, fillvalue="")
    return [own or (upper if spelt_role(upper) else "") for own, upper in pairs]
