"""0/1 matrices: a column per herb or symptom, which may hold doses or grades instead of ones."""

import re
from collections.abc import Iterable

from tcm_lib.core.errors import InputError
from tcm_lib.data.reading.headings import role_of, unit_of
from tcm_lib.data.reading.table import Column, Table
from tcm_lib.text.names import Names, normalise

_ABSENT = re.compile(r"|0+(?:\.0+)?\s*[g克]?|f|false|n|no|n/?a|nan|null|[否无×✗x\-—/.?]")
_PRESENT = re.compile(r"1(?:\.0+)?|t|true|y|yes|[是有√✓✔轻中重]度?|\++")
_AMOUNT = re.compile(r"\d+(?:\.\d+)?(?:[-~]\d+)?\s*[a-z\u4e00-\u9fff]{0,2}")
_PREFIXED = re.compile(r"(.+?)\s*[_:=.\-]\s*(.+)")
_LIKE_A_HERB = re.compile(r".+[草花叶根皮藤仁籽实参香石胶壳炭]")
_KINDS = {"h": "herbs", "s": "symptoms"}


def is_marked(cells: Iterable[str]) -> bool:
    """Whether these are all ticks, blanks or amounts, and not all blank."""
    marks = {normalise(cell).lower() for cell in set(cells)}
    return any(marks) and all(
        _ABSENT.fullmatch(m) or _PRESENT.fullmatch(m) or _AMOUNT.fullmatch(m) for m in marks
    )


def named_in(heading: str, dictionaries: dict[str, Names]) -> tuple[str, str]:
    """("herbs" or "symptoms", name) for headings such as 桂枝, 桂枝(g) and 症状_头痛."""
    name = re.sub(r"\s*[(（].*", "", heading)
    if (parts := _PREFIXED.fullmatch(name)) and (
        kind := _KINDS.get(parts[1].lower()) or role_of(parts[1])
    ) in dictionaries:
        return kind, parts[2]
    return next((kind for kind, names in dictionaries.items() if name in names), ""), name


def unfold(table: Table, dictionaries: dict[str, Names]) -> None:
    """Rewrite a matrix as the wide layout, in which each cell holds a name or nothing."""
    named = [named_in(column.heading, dictionaries) for column in table.columns]
    replacements: dict[int, list[Column]] = {}
    for kind in dictionaries:
        members = {place: table.columns[place] for place in _members(table, named, kind)}
        marks = {normalise(cell).lower() for c in members.values() for cell in set(c.cells)}
        if marks == {"1", "2"}:
            raise InputError(f"The {kind} are coded 1 and 2. Recode as 1 (present) and 0 (absent).")
        amounts = [m for m in marks if not (_ABSENT.fullmatch(m) or _PRESENT.fullmatch(m))]
        for place, column in members.items():
            replacements[place] = [_as_names(table, column, named[place][1], kind)]
            if kind == "herbs" and any(map(_AMOUNT.fullmatch, amounts)):
                doses = Column(f"({unit_of(column.heading)})", "marked doses", column.cells)
                replacements[place].append(doses)
    table.columns = [
        new for place, old in enumerate(table.columns) for new in replacements.get(place, [old])
    ]


def _members(table: Table, named: list[tuple[str, str]], kind: str) -> list[int]:
    columns = dict(enumerate(table.columns))
    if lists := [place for place, column in columns.items() if column.role == kind]:
        # herb_1, herb_2, ... are wide columns, unless they hold only ones and zeros.
        binary = len(lists) > 1 and all(set(columns[p].cells) <= {"0", "1", ""} for p in lists)
        return lists if binary else []
    known = [p for p, column in columns.items() if named[p][0] == kind and not column.role]
    if not any(is_marked(columns[place].cells) for place in known):
        return []
    # A heading we do not know belongs to the matrix if it stands inside it.
    return [
        place
        for place, column in columns.items()
        if place in known
        or (
            not column.role
            and not named[place][0]
            and column.heading
            and (
                _between(place, named, kind)
                or (kind == "herbs" and _LIKE_A_HERB.fullmatch(column.heading))
            )
            and is_marked(column.cells)
        )
    ]


def _between(place: int, named: list[tuple[str, str]], kind: str) -> bool:
    sides = (reversed(named[:place]), named[place + 1 :])
    return all(next((found for found, _ in side if found), "") == kind for side in sides)


def _as_names(table: Table, column: Column, name: str, kind: str) -> Column:
    marks = {cell: normalise(cell).lower() for cell in set(column.cells)}
    names = {cell: "" if _ABSENT.fullmatch(mark) else name for cell, mark in marks.items()}
    if unclear := {cell for cell in marks if cell and not is_marked([cell])}:
        for row, cell in zip(table.rows, column.cells, strict=True):
            if cell in unclear:
                table.faults.setdefault(row, f"the cell under {name} is neither a mark nor a dose")
    return Column(column.heading, f"marked {kind}", [names[cell] for cell in column.cells])
