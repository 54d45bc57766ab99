"""One entry per case, whether the table is one case a row, wide or long."""

import re
from collections.abc import Callable, Hashable, Sequence
from itertools import repeat
from typing import NamedTuple

from tcm_lib.data.user_files.case_keys import case_keys
from tcm_lib.data.user_files.chronology import Chronology
from tcm_lib.data.user_files.dispensing import not_given
from tcm_lib.data.user_files.headed_table import Column, Table
from tcm_lib.data.user_files.headings import HERB_ROLES, SYMPTOM_ROLES, unit_of
from tcm_lib.text.names import normalise

HerbCell = tuple[str, str, str, str]  # herbs, and the doses, units and processing that go with them
_COMPANIONS = {"doses": 1, "marked doses": 1, "units": 2, "processing": 3}
_SIGN_PREFIXES = {"tongue": "舌", "coating": "苔", "pulse": "脉"}
_COURSE = re.compile(r"[\d一二三四五六七八九十两每] ?[剂劑付帖日天次]")  # 7剂 is no herb's dose
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|&nbsp;|\*\*")


class Entry(NamedTuple):
    """Places count the table's rows from 0. Only a long table fills the last two fields."""

    place: int  # of its first row
    symptoms: Sequence[str]
    herbs: Sequence[HerbCell]
    places: Sequence[int] = ()  # of the rows that were given
    herb_places: Sequence[int] = ()


def entries(
    table: Table, chronology: Chronology, is_one_herb: Callable[[str], bool]
) -> list[Entry]:
    """The rows that are in none of them are added to the table's faults."""
    lists = table.having(*HERB_ROLES)
    single_herbs = lists[0].share(is_one_herb) if len(lists) == 1 else 0
    is_whole = table.is_prepared and not table.having("chosen case")
    keys = [] if is_whole else case_keys(table, chronology, single_herbs)
    void = not_given(table, is_long=bool(keys) and single_herbs > 0.5)
    symptoms = _by_row([_symptom_cells(c) for c in table.having(*SYMPTOM_ROLES)], len(table.rows))
    herbs = _by_row(_herb_cells(table), len(table.rows))
    sound = [place for place, row in enumerate(table.rows) if row not in table.faults]
    table.faults = {table.rows[place]: reason for place, reason in void.items()} | table.faults
    if not keys:
        return [Entry(p, symptoms[p], herbs[p]) for p in sound if p not in void]
    cases: dict[Hashable, list[int]] = {}
    for place in sound:
        cases.setdefault(keys[place], []).append(place)
    joined = (_joined(places, void, symptoms, herbs) for places in cases.values())
    return [entry for entry in joined if entry.places]


def _joined(
    places: list[int], void: dict[int, str], symptoms: list[tuple], herbs: list[tuple]
) -> Entry:
    """A row that was not given may still be the one that holds its case's symptoms."""
    given = [place for place in places if place not in void]
    first: dict[HerbCell, int] = {}
    cells = [
        (cell, place)
        for place in given
        for cell in herbs[place]
        # A herb that is written again beside another symptom is not listed twice.
        if symptoms[place] in ((), symptoms[first.setdefault(cell, place)])
    ]
    found = list(dict.fromkeys(cell for place in places for cell in symptoms[place]))
    return Entry(places[0], found, [cell for cell, _ in cells], given, [p for _, p in cells])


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
