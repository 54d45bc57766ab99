"""The cases of one or more files as one table."""

from collections.abc import Hashable
from typing import NamedTuple

import pandas as pd

from tcm_lib.core.columns import independent
from tcm_lib.data.user_files.accounts import Report
from tcm_lib.data.user_files.headings import OURS
from tcm_lib.data.user_files.patients import pseudonyms

FIELDS = ("line", "chapter", "visit", "sex", "age", "diagnosis", "syndrome", "treatment")
_NUMERIC = ("line", "visit", "age")  # of records


class Case(NamedTuple):
    row: int
    place: int  # in the table
    patient: Hashable
    symptoms: list[str]
    formula: str
    text: str
    expanded: str
    fields: dict[str, str] | None  # what a record says besides
    herbs: list[str]
    doses: list[float | None]
    units: list[str]
    processing: list[str]


class Part(NamedTuple):
    """What one file gives: the columns of `OURS` that it has, and its other columns."""

    cases: list[Case]
    has: set[str]
    details: dict[str, list[str]]
    knows_patients: bool = False  # so surely that no other rows can be one patient's


def frame(parts: list[Part], report: Report) -> pd.DataFrame:
    cases = [case for part in parts for case in part.cases]
    columns = dict(zip(Case._fields, map(list, zip(*cases, strict=True)), strict=True))
    columns["group"] = pseudonyms(columns["patient"])
    distinct = {hash((frozenset(case.symptoms), frozenset(case.herbs))) for case in cases}
    report.duplicates = len(cases) - len(distinct)
    wanted = {"formula"}.union(*(part.has for part in parts))
    if any(dose is not None for case in cases for dose in case.doses):
        wanted |= {"doses", "units"}
    wanted |= {"processing"} if any(map(any, columns["processing"])) else set()
    wanted |= {"expanded"} if any(columns["expanded"]) else set()
    table = {name: columns[name] for name in (*OURS, "expanded") if name in wanted}
    if len(parts) > 1:
        table["source"] = [file.source for file in report.files for _ in file.rows]
    for heading in dict.fromkeys(heading for part in parts for heading in part.details):
        table[free_heading(heading, table, *OURS)] = [
            cell for part in parts for cell in part.details.get(heading, [""] * len(part.cases))
        ]
    numeric = {
        name: _numbers(table[name]) for name in _NUMERIC if name in table and "text" in table
    }
    framed = pd.DataFrame(table | numeric)
    return independent(framed) if len(parts) == 1 and parts[0].knows_patients else framed


def field_columns(cases: list[Case]) -> dict[str, list[str]]:
    """The fields that any of these records gives."""
    given = [case.fields or {} for case in cases] if any(case.fields for case in cases) else []
    columns = {key: [fields.get(key, "") for fields in given] for key in FIELDS}
    return {key: cells for key, cells in columns.items() if any(cells)}


def free_heading(heading: str, taken: dict, *reserved: str) -> str:
    while heading in taken or heading in reserved:
        heading += "_"
    return heading


def _numbers(cells: list[str]) -> pd.Series | list[str]:
    numbers = pd.to_numeric(pd.Series(cells), errors="coerce")
    return numbers.convert_dtypes() if numbers.count() == sum(map(bool, cells)) else cells
