"""Cases from a table's entries or a book's visits."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import pandas as pd

from tcm_lib.core.errors import InputError
from tcm_lib.data.reading.choosing import HERB_ROLES, SYMPTOM_ROLES
from tcm_lib.data.reading.cleaning import Cleaner
from tcm_lib.data.reading.layouts import Entry, entries
from tcm_lib.data.reading.patients import Patients, pseudonyms, visit_order
from tcm_lib.data.reading.report import Report
from tcm_lib.data.reading.table import Column, Table
from tcm_lib.text.mentions import find_symptoms

_OURS = ("symptoms", "herbs", "formula", "doses", "units", "processing", "text", "group")
_USED = (*HERB_ROLES, *SYMPTOM_ROLES, "read", "formula", "text", "group")


class Case(NamedTuple):
    row: int
    place: int  # in the table
    patient: Hashable
    symptoms: list[str]
    formula: str
    text: str
    herbs: list[str]
    doses: list[float | None]
    units: list[str]
    processing: list[str]


def from_book(text: str, report: Report) -> pd.DataFrame:
    """In the report, a visit counts as a row and is numbered by its first line."""
    cleaner = Cleaner(report, lambda text: text)
    cases = list(_visits(text, cleaner))
    report.rows_read = len(cases) + len(report.left_out)
    return _frame(cases, cleaner, {"symptoms", "herbs", "text", "group"})


def from_table(table: Table, report: Report, need: str) -> pd.DataFrame:
    patients = Patients(table, report.dictionaries)
    cleaner = Cleaner(report, patients.masked)
    rows = entries(table, cleaner.is_one_herb)
    if not patients.sources and len(rows) + len(table.faults) == len(table.rows):
        # Whole prescriptions under one case number are that patient's visits.
        patients.sources = [column for column in table.having("case") if column.has_repeats()]
    keys = patients.of_rows()
    texts = _joined(table.having("text"), "\n", len(keys))
    report.rows_read = len(table.rows)
    report.left_out += table.faults.items()
    given = {"symptoms": SYMPTOM_ROLES + ("text",), "herbs": HERB_ROLES, "text": ("text",)}
    wanted = {name for name, roles in given.items() if table.having(*roles)}
    if need == "herbs" and "herbs" not in wanted:
        wanted |= {"herbs", "group"}
        cases: list[Case] = []
        for place in (row.place for row in rows):
            record = patients.masked(texts[place])
            cases += _visits(record, cleaner, table.rows[place], place, keys[place])
    else:
        cases = _listed(table, rows, keys, texts, cleaner, patients, need)
    frame = _frame(cases, cleaner, wanted | ({"group"} if patients.sources else set()))
    private = {id(column) for column in patients.private}
    details = [c for c in table.columns if c.role not in _USED and id(c) not in private]
    _describe_columns(table, patients, details, report)
    kept: dict[str, list[str]] = {}
    for column in details:
        heading = patients.masked(" ".join(column.heading.split())) or "unnamed"
        while heading in kept or heading in _OURS:
            heading += "_"
        cells = [column.cells[case.place] for case in cases]
        masked = {cell: patients.masked(cell) for cell in set(cells)}
        kept[heading] = [masked[cell] for cell in cells]
    return pd.concat([frame, pd.DataFrame(kept)], axis=1) if kept else frame


def _listed(
    table: Table,
    rows: list[Entry],
    keys: list[Hashable],
    texts: list[str],
    cleaner: Cleaner,
    patients: Patients,
    need: str,
) -> list[Case]:
    report, cases = cleaner.report, []
    formulas = _joined(table.having("formula"), "+", len(keys))
    has_symptoms = bool(table.having(*SYMPTOM_ROLES, "text"))
    is_narrative = not table.having("symptoms", "marked symptoms")
    last_herbs: dict[Hashable, list[str]] = {}
    for position in visit_order(table, [row.place for row in rows], keys):
        place, symptom_cells, herb_cells = rows[position]
        row, patient = table.rows[place], keys[place]
        ingredients, problem, named, note = cleaner.prescription(
            herb_cells, last_herbs.pop(patient, ())
        )
        if need == "herbs" and (problem or not ingredients):
            report.left_out.append((row, problem or "no herbs"))
            continue
        symptoms = cleaner.symptoms(symptom_cells) if symptom_cells else []
        text = texts[place] and patients.masked(texts[place], narrative=True)
        if text and is_narrative:
            found = (m.name for m in find_symptoms(text, cleaner.symptom_names) if not m.negated)
            symptoms = list(dict.fromkeys([*symptoms, *found]))
        if need == "symptoms" and not symptoms:
            report.left_out.append((row, "no symptoms"))
            continue
        if note := note or ("no symptoms" if has_symptoms and not symptoms else ""):
            report.notes.append((row, note))
        herbs = cleaner.herb_columns(ingredients, row)
        if patient:
            last_herbs[patient] = herbs[0]
        formula = cleaner.formula(formulas[place]) if formulas[place] else named
        cases.append(Case(row, place, patient, symptoms, formula, text, *herbs))
    return sorted(cases, key=lambda case: case.place)


def _visits(
    text: str, cleaner: Cleaner, row: int = 0, place: int = 0, patient: Hashable = None
) -> Iterator[Case]:
    from tcm_lib.text.records import split_visits

    visits = split_visits(text, cleaner.symptom_names, cleaner.herb_names, cleaner.formulas)
    if row and not visits:
        cleaner.report.left_out.append((row, "no prescription in the text"))
    for visit in visits:
        number = row or visit.line
        if visit.problem or not visit.ingredients:
            cleaner.report.left_out.append((number, visit.problem or "no herbs"))
            continue
        if not visit.symptoms:
            cleaner.report.notes.append((number, "no symptoms"))
        who = patient or ("in text", row, visit.patient)
        herbs = cleaner.herb_columns(visit.ingredients, number)
        yield Case(number, place, who, visit.symptoms, visit.formula, visit.text.strip(), *herbs)


def _frame(cases: list[Case], cleaner: Cleaner, wanted: set[str]) -> pd.DataFrame:
    report = cleaner.report
    if not cases:
        why = "; row {}: {}".format(*min(report.left_out)) if report.left_out else ""
        raise InputError(f"Found no usable case in '{report.source}'{why}.")
    cleaner.close()
    columns = dict(zip(Case._fields, map(list, zip(*cases, strict=True)), strict=True))
    columns["group"] = pseudonyms(columns["patient"])
    report.rows = columns["row"]
    distinct = {hash((frozenset(case.symptoms), frozenset(case.herbs))) for case in cases}
    report.duplicates = len(cases) - len(distinct)
    wanted = wanted | {"formula"}
    if any(dose is not None for case in cases for dose in case.doses):
        wanted |= {"doses", "units"}
    if any(map(any, columns["processing"])):
        wanted |= {"processing"}
    return pd.DataFrame({name: columns[name] for name in _OURS if name in wanted})


def _joined(columns: list[Column], separator: str, count: int) -> list[str]:
    rows = zip(*(column.values() for column in columns), strict=True)
    return [separator.join(filter(None, cells)) for cells in rows] if columns else [""] * count


def _describe_columns(
    table: Table, patients: Patients, details: list[Column], report: Report
) -> None:
    uses = {
        "symptoms": table.having(*SYMPTOM_ROLES),
        "herbs": table.having(*HERB_ROLES),
        "formula": table.having("formula"),
        "text": table.having("text"),
        "group": patients.sources,
        "kept as they are": details,
        "removed as private": patients.private,
    }
    report.columns = {
        use: list(dict.fromkeys(patients.masked(column.heading) for column in columns))
        for use, columns in uses.items()
        if columns
    }
