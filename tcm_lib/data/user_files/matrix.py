"""0/1 matrices: a column per herb or symptom, which may hold doses or grades instead of ones."""

import re
from collections.abc import Collection, Iterable

from tcm_lib.core.errors import InputError
from tcm_lib.data.user_files.headed_table import Column, Table, plain_number
from tcm_lib.data.user_files.headings import option, role_of, spelt_role, unit_of
from tcm_lib.text.names import Names

_ABSENT = re.compile(r"|0+(?:\.0+)?\s*[g克]?|f|false|n|no|n/?a|nan|null|[否无×✗x\-—/.?]")
_PRESENT = re.compile(r"1(?:\.0+)?|t|true|y|yes|[是有√✓✔轻中重]度?|\++")
_AMOUNT = re.compile(r"\d+(?:\.\d+)?(?:[-~]\d+)?\s*[a-z\u4e00-\u9fff]{0,2}")
_CODE = re.compile(r"(\d+)(?:\.0+)?")
_PREFIXED = re.compile(r"(.+?)\s*[_:=.\-]\s*(.+)")
_LIKE_A_HERB = re.compile(r".+[草花叶根皮藤仁籽实参香石胶壳炭]")
_KINDS = {"h": "herbs", "s": "symptoms"}
_NOT_RECORDED = {8, 9, 88, 99, 999}  # as questionnaires code it


def is_marked(cells: Iterable[str]) -> bool:
    """Whether these are all ticks, blanks or amounts, and not all blank."""
    marks = {plain_number(cell).lower() for cell in set(cells)}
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


def unfold(table: Table, dictionaries: dict[str, Names], yes_codes: Collection[str]) -> None:
    """Rewrite a matrix as the wide layout, in which each cell holds a name or nothing."""
    named = [named_in(column.heading, dictionaries) for column in table.columns]
    matrices = {kind: _members(table, named, kind) for kind in dictionaries}
    for place in matrices.get("symptoms", [])[:]:
        if _is_written_out(column := table.columns[place]):
            matrices["symptoms"].remove(place)
            column.role = "more symptoms"
            column.cells = [
                _as_text(cell, named[place][1], dictionaries["symptoms"]) for cell in column.cells
            ]
    columns = {kind: [table.columns[place] for place in matrices[kind]] for kind in matrices}
    coded = [kind for kind in matrices if _is_coded(columns[kind], kind)]
    if coded and not yes_codes:
        *codes, last = map(str, sorted(_codes(columns[coded[0]])))
        raise InputError(
            f"The {coded[0]} are coded {', '.join(codes)}{' and ' * bool(codes)}{last}. Say which "
            f"codes mean yes with {option('yes_codes')}."
            + " If they are doses, write the unit in each heading: 桂枝(g)."
            * (coded[0] == "herbs")
        )
    replacements: dict[int, list[Column]] = {}
    for kind, places in matrices.items():
        has_amounts = any(map(_is_amount, _marks(columns[kind])))
        has_codes = kind in coded or (kind == "symptoms" and has_amounts)
        # Codes that are given for one matrix leave another of plain ones and zeros alone.
        yes = yes_codes if has_codes else ()
        if has_codes and not yes:
            table.remarks.append(f"every grade of the {kind} above 0 was read as present")
        for place, column in zip(places, columns[kind], strict=True):
            replacements[place] = [_as_names(table, column, named[place][1], kind, yes)]
            if has_amounts and not has_codes:
                doses = Column(f"({unit_of(column.heading)})", "marked doses", column.cells)
                replacements[place].append(doses)
    table.columns = [
        new for place, old in enumerate(table.columns) for new in replacements.get(place, [old])
    ]


def _marks(columns: list[Column]) -> set[str]:
    return {plain_number(cell).lower() for column in columns for cell in set(column.cells)}


def _codes(columns: list[Column]) -> set[int]:
    return {int(code[1]) for mark in _marks(columns) if (code := _CODE.fullmatch(mark[:9]))}


def _is_amount(mark: str) -> bool:
    return bool(_AMOUNT.fullmatch(mark)) and not (
        _ABSENT.fullmatch(mark) or _PRESENT.fullmatch(mark)
    )


def _is_coded(columns: list[Column], kind: str) -> bool:
    """Whether a number other than 0 may mean no, as in 1 yes, 2 no and 9 not recorded."""
    codes = _codes(columns)
    if codes <= {0, 1} or any(unit_of(column.heading) for column in columns):
        return False
    is_survey = 1 in codes and codes <= {0, 1, 2, *_NOT_RECORDED}
    if kind == "herbs":
        return is_survey or (codes <= {1, 2, 3, 4} and "" not in _marks(columns))
    has_stray = bool(codes & _NOT_RECORDED) and not codes & {5, 6, 7}
    return 0 not in codes or has_stray


def _is_written_out(column: Column) -> bool:
    """A column under 渴 may describe the thirst, and not mark it."""
    return column.share(lambda cell: not is_marked([cell])) > 0.5


def _as_text(cell: str, name: str, symptoms: Names) -> str:
    """A cell that names no symptom speaks of its heading: 已消失 under 头痛."""
    if _ABSENT.fullmatch(plain_number(cell).lower()):
        return ""
    return name if is_marked([cell]) else name * (not symptoms.find(cell)) + cell


def _members(table: Table, named: list[tuple[str, str]], kind: str) -> list[int]:
    columns = dict(enumerate(table.columns))
    if lists := [place for place, column in columns.items() if column.role == kind]:
        # herb_1, herb_2, ... are wide columns, unless they hold only ones and zeros.
        binary = len(lists) > 1 and all(set(columns[p].cells) <= {"0", "1", ""} for p in lists)
        return lists if binary else []
    free = [
        p for p, c in columns.items() if c.role in ("", "clinical") and not spelt_role(c.heading)
    ]
    known = [place for place in free if named[place][0] == kind]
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


def _as_names(table: Table, column: Column, name: str, kind: str, yes: Collection[str]) -> Column:
    marks = {cell: plain_number(cell).lower() for cell in set(column.cells)}
    names = {cell: "" if _ABSENT.fullmatch(mark) else name for cell, mark in marks.items()}
    for cell, mark in marks.items() if yes else ():
        if code := _CODE.fullmatch(mark):
            names[cell] = name * (code[1] in yes)
    if unclear := {cell for cell in marks if cell and not is_marked([cell])}:
        for row, cell in zip(table.rows, column.cells, strict=True):
            if cell in unclear:
                table.faults.setdefault(row, f"the cell under {name} is neither a mark nor a dose")
    return Column(column.heading, f"marked {kind}", [names[cell] for cell in column.cells])
