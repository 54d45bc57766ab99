"""One entry per case, whether the table is one case a row, wide or long."""

import re
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import NamedTuple

from tcm_lib.core.errors import InputError
from tcm_lib.data.reading.choosing import HERB_ROLES, SYMPTOM_ROLES, option
from tcm_lib.data.reading.headings import PATIENT_ROLES, unit_of
from tcm_lib.data.reading.table import Column, Table
from tcm_lib.text.names import normalise

HerbCell = tuple[str, str, str, str]  # herbs, and the doses, units and processing that go with them
_COMPANIONS = {"doses": 1, "marked doses": 1, "units": 2, "processing": 3}
_SIGN_PREFIXES = {"tongue": "舌", "coating": "苔", "pulse": "脉"}
_COURSE = re.compile("[剂劑付帖日天次]")  # 7剂 under 剂量 is not any herb's dose
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|&nbsp;|\*\*")


class Entry(NamedTuple):
    place: int  # of its first row, in the table
    symptoms: Sequence[str]
    herbs: Sequence[HerbCell]


def entries(table: Table, is_one_herb: Callable[[str], bool]) -> list[Entry]:
    symptoms = _by_row([_symptom_cells(c) for c in table.having(*SYMPTOM_ROLES)], len(table.rows))
    herbs = _by_row(_herb_cells(table), len(table.rows))
    rows = list(map(Entry, range(len(table.rows)), symptoms, herbs))
    if not (keys := _case_keys(table, is_one_herb)):
        return [row for row in rows if table.rows[row.place] not in table.faults]
    cases: dict[object, list[Entry]] = {}
    for key, row in zip(keys, rows, strict=True):
        if table.rows[row.place] not in table.faults:
            cases.setdefault(key, []).append(row)
    return [
        Entry(
            parts[0].place,
            list(dict.fromkeys(cell for part in parts for cell in part.symptoms)),
            list(dict.fromkeys(cell for part in parts for cell in part.herbs)),
        )
        for parts in cases.values()
    ]


def _by_row(columns: list[list], count: int) -> list[tuple]:
    if not columns:
        return [()] * count
    return [tuple(filter(None, cells)) for cells in zip(*columns, strict=True)]


def _without_markup(column: Column) -> list[str]:
    values = column.values()
    plain = {v: _MARKUP.sub(" ", v).strip() for v in set(values) if _MARKUP.search(v)}
    return [plain.get(value, value) for value in values] if plain else values


def _symptom_cells(column: Column) -> list[str]:
    values = _without_markup(column)
    if prefix := _SIGN_PREFIXES.get(column.role):  # 弦滑 under 脉象 is 脉弦滑
        signs = {
            v: v if re.match("[舌苔脉]|.苔|[a-zA-Z]|$", normalise(v)) else prefix + v
            for v in set(values)
        }
        return [signs[value] for value in values]
    return values


def _herb_cells(table: Table) -> list[list[HerbCell | None]]:
    """Each herb column with its companions: those of its own number, or else in the same order."""
    herb_columns = table.having(*HERB_ROLES)
    parts: list[list] = [[_without_markup(c), *[repeat("")] * 3] for c in herb_columns]
    for role, slot in _COMPANIONS.items():
        for owner, column in _owners(table, herb_columns, role):
            parts[owner][slot] = column.values()
            if slot == 1 and (unit := unit_of(column.heading)):
                parts[owner][2] = repeat(unit)
            column.role = "read"
    shared: dict[HerbCell, HerbCell] = {}  # wide tables repeat a few cells millions of times
    return [
        [shared.setdefault(cell, cell) if cell[0] else None for cell in zip(*part, strict=False)]
        for part in parts
    ]


def _owners(table: Table, herb_columns: list[Column], role: str) -> list[tuple[int, Column]]:
    columns = [column for column in table.having(role) if column.share(_COURSE.search) < 0.5]
    if len(columns) == len(herb_columns):
        numbers = [[_number(column) for column in side] for side in (herb_columns, columns)]
        if len(set(numbers[0]) & set(numbers[1]) - {""}) < len(columns):
            return list(enumerate(columns))
    by_number = {_number(column): place for place, column in enumerate(herb_columns)}
    numbered = [(by_number[n], c) for c in columns if (n := _number(c)) and n in by_number]
    if numbered or len(herb_columns) < 2:
        return numbered
    beside, owner = [], None
    for column in table.columns:
        owner = next((p for p, other in enumerate(herb_columns) if other is column), owner)
        if column.role == role and owner is not None:
            beside.append((owner, column))
    return beside if len(columns) > 1 else []


def _number(column: Column) -> str:
    return re.sub(r"\D", "", normalise(column.heading))


def _case_keys(table: Table, is_one_herb: Callable[[str], bool]) -> list:
    """For the long layout, which case each row belongs to. Empty for the other layouts."""
    if chosen := table.having("chosen case"):
        return _carried_down(chosen)
    herbs = table.having(*HERB_ROLES)
    numbers = [c for c in table.having("case") if _repeats(c.values())]
    numbers += [c for c in table.having("serial") if _runs_on(c.values()) > 0.3]
    context = table.having("chosen patient", *PATIENT_ROLES, "visit")
    symptoms = table.having(*SYMPTOM_ROLES)
    if len(herbs) == 1 and herbs[0].share(is_one_herb) > (0.5 if numbers else 0.8):
        if numbers:
            return _carried_down(numbers + context)
        if table.having("case"):
            return []
        if context or table.having("formula"):
            keys = _carried_down(context + table.having("formula"))
            return keys if table.having("visit") else _runs(keys, symptoms)
        if len(table.rows) >= 6 and (not symptoms or _runs_on(symptoms[0].values()) > 0.5):
            raise InputError(
                "The table seems to have one herb a row, but no case number. Its columns: "
                f"{table.listing()}. Name the one that marks a case with {option('case')}."
            )
    elif numbers and len(symptoms) == 1 and symptoms[0].share(_is_one_name) >= 0.95:
        return _carried_down(numbers + context + herbs)  # one symptom a row
    return []


def _is_one_name(cell: str) -> bool:
    return len(cell) < 7 and cell.isalnum()


def _repeats(values: list[str]) -> bool:
    return any(values) and len(set(values) - {""}) < len(values)


def _runs_on(values: list[str]) -> float:
    """The share of cells that repeat the one above, or are left empty under it."""
    pairs = zip(values, values[1:], strict=False)
    return any(values) * sum(cell in (above, "") for above, cell in pairs) / len(values)


def _carried_down(columns: list[Column]) -> list[tuple[str, ...]]:
    """Each row's cells. Empty ones repeat those above, until something in the row changes."""
    keys, last = [], ("",) * len(columns)
    for key in zip(*(column.values() for column in columns), strict=True):
        if any(cell and cell != above for cell, above in zip(key, last, strict=True)):
            same_first = key[0] in ("", last[0])
            last = tuple(c or (a if same_first else "") for c, a in zip(key, last, strict=True))
        keys.append(last)
    return keys


def _runs(keys: list[tuple[str, ...]], symptoms: list[Column]) -> list[int]:
    """With no number or date, a case ends where its patient, formula or symptom list changes."""
    if symptoms and symptoms[0].share(_is_one_name) < 0.95:
        keys = [(*key, *own) for key, own in zip(keys, _carried_down(symptoms[:1]), strict=True)]
    runs = [0]
    for above, key in zip(keys, keys[1:], strict=False):
        runs.append(runs[-1] + (key != above))
    return runs
